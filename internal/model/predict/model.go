package predict

import (
	"context"
	"time"

	"github.com/ctperf/ctperf/internal/model/fabric"
	"github.com/ctperf/ctperf/internal/model/predict/fair"
	"github.com/ctperf/ctperf/internal/run/pacer"
	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/internal/run/scheduler"
	"github.com/ctperf/ctperf/internal/run/summary"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/report"
)

// BurstsAveraged is the code of the warning that bursts were spread out evenly.
const BurstsAveraged = "bursts-averaged"

// A model is a workload laid out on a network. It adds up what the background does
// in all the iterations that it runs.
type model struct {
	workload *patterns.Workload
	plan     *plan.Plan
	network  *fabric.Network
	streams  []stream
	// achieved is by stream, and averaged by background pattern.
	achieved []achieved
	averaged []bool
	progress *progress
}

// newModel takes a workload from asModelled.
func newModel(ctx context.Context, w *patterns.Workload, f *fabric.Fabric, single bool) (m *model, err error) {
	if err := w.Validate(); err != nil {
		return nil, err
	}
	m = &model{workload: w, averaged: make([]bool, len(w.Background))}
	m.network, err = f.Network(w.WorldSize)
	if err != nil {
		return nil, err
	}
	m.plan, err = plan.Compile(w, plan.Options{Single: single, StepsOnly: true})
	if err != nil {
		return nil, err
	}
	m.streams, err = planStreams(ctx, w, m.network)
	m.achieved = make([]achieved, len(m.streams))
	return m, err
}

func (m *model) simulate(streams []stream) *simulation {
	s := simulate(m.plan, m.network, streams)
	s.progress = m.progress
	return s
}

// An iteration is a simulation that has run the whole list.
type iteration struct {
	*simulation
	start time.Duration
	// achieved is by stream.
	achieved []achieved
}

// iterate runs the workload under its background, if it has one. Bursts call for
// several iterations, which meet them at the phases at which a run's would.
func (m *model) iterate(ctx context.Context, pace *scheduler.Pace, each func(iteration)) error {
	keep := func(it iteration) {
		for i, a := range it.achieved {
			m.achieved[i].add(a)
		}
		each(it)
	}
	inBursts := make([]bool, len(m.streams))
	smooth, err := m.runOnce(ctx, pace, inBursts, 0, 0)
	if err != nil {
		return err
	}
	phases := m.chooseBursts(smooth, inBursts)
	if phases == 0 {
		keep(smooth)
		return nil
	}
	m.progress.expect(phases)
	var began, cycle time.Duration
	ramp := pacer.LeastRamp
	for i, st := range m.streams {
		if inBursts[i] {
			cycle, ramp = max(cycle, duration(st.cycleSec)), max(ramp, pacer.Ramp(st.Stream))
		}
		if inBursts[i] && st.Pause > 0 {
			ramp = max(ramp, duration(st.busySec))
		}
	}
	for n := range phases {
		it, err := m.runOnce(ctx, pace, inBursts, began, after(began, pacer.AtPhase(ramp, cycle, n)))
		if err != nil {
			return err
		}
		keep(it)
		began = it.horizon
	}
	return nil
}

// runOnce has the background begin at one instant, and the workload start at
// another. The streams that are not in bursts are steady flows.
func (m *model) runOnce(ctx context.Context, pace *scheduler.Pace, inBursts []bool, began, start time.Duration) (it iteration, err error) {
	s := m.simulate(m.streams)
	it = iteration{s, start, make([]achieved, len(m.streams))}
	if err := s.runUntil(ctx, began); err != nil {
		return it, err
	}
	steady := make([]fair.Steady, len(m.streams))
	for i := range m.streams {
		if st := &m.streams[i]; inBursts[i] {
			s.background.bursts[i].due = after(began, st.Start)
			s.background.due.Set(int32(i), after(began, st.Start))
		} else {
			steady[i] = s.stand(st)
		}
	}
	if err := s.runUntil(ctx, start); err != nil {
		return it, err
	}
	for i, id := range steady {
		if !inBursts[i] {
			it.achieved[i].repeats = -s.sharing.Repeats(id)
		}
	}
	if err := s.runTogether(ctx, start, pace); err != nil || len(m.streams) == 0 {
		return it, err
	}
	if err := s.runUntil(ctx, s.horizon); err != nil {
		return it, err
	}
	for i, id := range steady {
		s.background.due.Remove(int32(i))
		if !inBursts[i] {
			it.achieved[i].add(achieved{s.sharing.Repeats(id), (s.horizon - start).Seconds()})
		}
	}
	s.background.stopped = true
	err = s.finishBursts(ctx)
	for i, b := range s.background.bursts {
		it.achieved[i].add(b.done)
	}
	return it, err
}

func (s *simulation) stand(st *stream) fair.Steady {
	id := s.sharing.NewSteady()
	for i, flow := range st.step.Flows {
		src, dst := st.step.ends(i)
		s.route = s.network.Route(s.route[:0], src, dst)
		s.sharing.AddSteady(id, float64(flow.Bytes), st.cycleSec, s.route)
	}
	return id
}

// recordBackground returns the warnings about how it was modelled.
func (m *model) recordBackground(recorder *summary.Recorder) []report.Warning {
	// Only the rate is recorded, since the bytes of a long prediction would overflow.
	const sample = 1000 * time.Second
	for i, a := range m.achieved {
		var rate summary.Throughput
		st := &m.streams[i]
		if a.seconds > 0 {
			rate = summary.Throughput{Bytes: int64(a.repeats * st.bytes() / a.seconds * sample.Seconds()), Time: sample}
		}
		recorder.AddBackground(st.step.Unit, st.Sender, int(st.step.rank), rate)
	}
	var names []string
	for i, averaged := range m.averaged {
		if averaged {
			names = append(names, m.workload.Background[i].Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []report.Warning{{Code: BurstsAveraged, Message: "the background has too many bursts to simulate in " + namePatterns(names) +
		", so the prediction sends them at their mean rate; a transfer that is shorter than a period can be slower than predicted; measure it, or predict fewer patterns"}}
}
