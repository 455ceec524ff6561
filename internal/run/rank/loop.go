package rank

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/ctperf/ctperf/internal/run/barrier"
	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/internal/run/scheduler"
	"github.com/ctperf/ctperf/internal/sys/clock"
	"github.com/ctperf/ctperf/internal/sys/memory"
)

const longRound, signalDelay = 50 * time.Millisecond, time.Millisecond

// A party is a rank's place at the barrier. Its host's clock is the run's.
type party struct {
	*barrier.Barrier
	mapped  []byte
	passive bool
}

func (w *worker) openBarrier(request *control.OpenBarrier) error {
	mapped, err := memory.OpenShared(request.Memory)
	if err != nil {
		return err
	}
	b, err := barrier.In(mapped, w.config.Fingerprint.WorldSize)
	if err != nil {
		return errors.Join(err, memory.Unmap(mapped))
	}
	b.NeedMargin(w.runner.margin)
	w.party = &party{b, mapped, request.Passive}
	return nil
}

// loop runs rounds until they are done or a rank declines the next. It returns
// the outcome that its journal had no room for, if any.
func (w *worker) loop(request *control.Loop) (left *control.LoopOutcome, err error) {
	// To pause it stops the world, so that is done once for all rounds.
	pauseCollector()
	defer resumeCollector()
	w.setWake(w.party.Interrupt)
	defer w.setWake(w.agent.Wake)
	for i, round := range request.Rounds {
		if left != nil || i > 0 && clock.Now() > request.Until {
			w.party.Decline()
			break
		}
		outcome, err := w.loopRound(round, request.Lead)
		if err != nil {
			return nil, err
		} else if outcome == nil {
			break
		}
		entry, err := json.Marshal(outcome)
		if err != nil {
			return nil, err
		} else if !w.party.Journal(w.config.Rank).Append(entry) {
			left = outcome
		}
	}
	w.party.Enter(w.config.Rank, barrier.Replied)
	w.busyPolling = false
	return left, nil
}

// loopRound returns nil for a round that another rank declines.
func (w *worker) loopRound(round control.LoopRound, lead time.Duration) (*control.LoopOutcome, error) {
	p, rank := w.party, w.config.Rank
	p.Enter(rank, barrier.Arming)
	if err := w.arm(&control.Arm{Units: round.Units, Pass: round.Pass}); err != nil {
		return nil, err
	}
	number := p.Next()
	p.Arm(rank, lead)
	if p.passive {
		p.Enter(rank, barrier.Finished)
		p.SleepUntilEnded(number, &w.shuttingDown)
	} else if err := w.act(round.Round, number, lead); err != nil {
		return nil, err
	}
	if w.shuttingDown.Load() {
		return nil, errShutdown
	} else if p.Declined(number) {
		w.disarm()
		return nil, nil
	}
	p.Enter(rank, barrier.Checking)
	// The round may have been long because this process was stopped. The signal that says so takes a moment.
	if clock.Now()-w.armedAt > longRound {
		time.Sleep(signalDelay)
	}
	outcome, err := w.collect(&control.Collect{Heads: round.Heads})
	return &control.LoopOutcome{Outcome: outcome, Start: p.Start(), End: p.End()}, err
}

// act takes an actor from armed to the end of the round.
func (w *worker) act(round scheduler.Round, number uint64, lead time.Duration) error {
	p := w.party
	// A passive rank may need this core for a long check.
	for !p.Started(number) && !p.MaySleep(lead) {
		clock.Yield()
	}
	p.SleepUntilStarted(number, &w.shuttingDown)
	if w.shuttingDown.Load() || p.Declined(number) {
		return nil
	}
	round.At = p.Start()
	if err := w.runner.run(round); err != nil {
		return err
	}
	p.Finish(w.config.Rank)
	for !p.Ended(number) {
		if err := w.runner.progress(); err != nil {
			return err
		}
		if !w.agent.Copying() {
			clock.Yield()
		}
	}
	return nil
}
