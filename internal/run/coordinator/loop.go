package coordinator

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/internal/sys/clock"
)

const (
	// loopTime bounds the wait for progress, and the rounds that a suspension spoils.
	loopTime = 20 * time.Millisecond
	// mostLoopRounds bounds the garbage that a rank makes while its collector is off.
	mostLoopRounds = 128
)

type queuedRound struct {
	round
	// fill numbers its payloads.
	fill uint64
}

// A looper gathers rounds, and has the ranks run many at a request.
type looper struct {
	*Coordinator
	queue []queuedRound
	// size is how many rounds the next loop is offered.
	size int
	// attempts counts those at the first of the queue.
	attempts int
}

func (b *looper) runPasses(ctx context.Context, passes iter.Seq[pass]) error {
	for p := range passes {
		// A phase begins when it is announced, and no rank reads counters within a loop.
		if p.iteration == 0 || len(b.watched) > 0 && p.counted() != b.counting {
			if err := b.drain(ctx, 1); err != nil {
				return err
			}
		}
		if err := b.beginPass(ctx, p); err != nil {
			return err
		}
		for _, r := range b.roundsOf(p) {
			b.queue = append(b.queue, queuedRound{r, b.passes})
		}
		least := b.size
		if p.last && len(b.watched) > 0 {
			least = 1
		}
		if err := b.drain(ctx, least); err != nil {
			return err
		}
		if err := b.endPass(ctx, p); err != nil {
			return err
		}
	}
	return b.drain(ctx, 1)
}

// drain runs loops while the queue has at least so many rounds.
func (b *looper) drain(ctx context.Context, least int) error {
	for len(b.queue) >= least {
		rounds := b.queue[:min(len(b.queue), b.size)]
		b.advance(rounds[0].pass.phase, 0)
		left, failure := b.loop(ctx, rounds)
		// The rounds that all ranks completed count, however the loop ended.
		outcomes, ran, err := b.readJournals(rounds, left)
		if err == nil {
			err = b.take(rounds[:ran], outcomes)
		}
		if err := cmp.Or(failure, err); err != nil {
			return err
		} else if ran == 0 {
			return fmt.Errorf("a rank ran none of a loop: %w", errProtocol)
		}
		b.size = min(2*ran, mostLoopRounds)
	}
	return nil
}

// loop returns, by rank, the outcome that its journal had no room for.
func (b *looper) loop(ctx context.Context, rounds []queuedRound) (map[int]*control.LoopOutcome, error) {
	request := control.Loop{Until: clock.Now() + loopTime, Lead: b.leadTime(b.barrier.actors)}
	for _, r := range rounds {
		request.Rounds = append(request.Rounds, control.LoopRound{Round: r.Round, Pass: r.fill, Heads: b.wantsHeads(r.pass)})
	}
	for _, rank := range b.barrier.ranks {
		b.barrier.Journal(rank).Clear()
	}
	left := make(map[int]*control.LoopOutcome)
	return left, b.broadcast(ctx, exchange{
		ranks: b.barrier.ranks, request: same(control.Request{Loop: &request}),
		holdUp: func() holdUp { return b.barrier.holdUp(b.bufferAllowance()) },
		onReply: func(m *member, reply *control.Reply) error {
			left[m.Rank] = reply.Loop
			return nil
		},
	})
}

// readJournals returns each rank's outcomes, and the number of rounds that all have one for.
func (b *looper) readJournals(rounds []queuedRound, left map[int]*control.LoopOutcome) (byRank map[int][]*control.LoopOutcome, ran int, err error) {
	byRank, ran = make(map[int][]*control.LoopOutcome), len(rounds)
	for _, rank := range b.barrier.ranks {
		var outcomes []*control.LoopOutcome
		for entries := json.NewDecoder(bytes.NewReader(b.barrier.Journal(rank).Bytes())); entries.More(); {
			outcome := new(control.LoopOutcome)
			if err := entries.Decode(outcome); err != nil {
				return nil, 0, fmt.Errorf("%v: its journal is malformed: %w", b.members[rank], err)
			}
			outcomes = append(outcomes, outcome)
		}
		if left[rank] != nil {
			outcomes = append(outcomes, left[rank])
		}
		byRank[rank], ran = outcomes, min(ran, len(outcomes))
		for i, r := range rounds[:ran] {
			if !fits(&outcomes[i].Outcome, r.Units, b.stepsIn(r.Units, rank)) {
				return nil, 0, fmt.Errorf("%v: %w", b.members[rank], errProtocol)
			}
		}
	}
	return byRank, ran, nil
}

// take records the rounds that ran. From the first that a suspension spoiled, they stay in the queue.
func (b *looper) take(rounds []queuedRound, byRank map[int][]*control.LoopOutcome) error {
	windows, spoiled := byRank[b.barrier.ranks[0]][:len(rounds)], 0
	for i, window := range windows {
		r, outcomes := rounds[i].round, make(map[int]*control.Outcome, len(byRank))
		for rank := range byRank {
			outcomes[rank] = &byRank[rank][i].Outcome
		}
		if spoiled > 0 {
			b.discard(r, outcomes)
			spoiled++
			continue
		}
		runs, err := b.runsOf(r, window.Start-b.epoch, outcomes)
		if errors.Is(err, errSuspended) {
			spoiled++
			continue
		} else if err != nil {
			return err
		}
		b.record(r, window.Start-b.epoch, window.End-b.epoch, runs)
		b.queue, b.attempts = b.queue[1:], 0
	}
	if spoiled == 0 {
		return nil
	}
	b.attempts++
	b.noteSuspension(b.queue[0].pass, spoiled)
	if b.attempts == mostAttempts {
		return errAlwaysSuspended
	}
	// New payloads keep the last attempt's bytes from passing the check.
	for i := range b.queue {
		b.queue[i].fill += uint64(len(b.queue))
	}
	b.passes += uint64(len(b.queue))
	return nil
}
