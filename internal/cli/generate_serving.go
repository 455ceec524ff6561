package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/patterns/generate"
	"github.com/ctperf/ctperf/patterns/model"
	"github.com/ctperf/ctperf/patterns/trace"
)

// servingPatterns is the traffic of a model's prefill and decode workers.
func (a *app) servingPatterns(f *generateFlags) ([]patterns.Pattern, []patterns.Background, error) {
	if f.has("deployment") {
		if err := f.readDeployment(); err != nil {
			return nil, nil, err
		}
	}
	m, err := a.chosenModel(f)
	if err != nil {
		return nil, nil, err
	}
	requests, err := a.requests(f)
	if err != nil {
		return nil, nil, err
	}
	d, err := f.chosenDeployment(m, requests)
	if err != nil {
		return nil, nil, err
	}
	background, err := f.expertBackground(d)
	if err != nil {
		return nil, nil, err
	}
	notes := f.fitRouting(&d, requests)
	served, totals, err := d.Replay(requests)
	if err != nil {
		return nil, nil, withFile(f.file.path, err)
	}
	for _, line := range slices.Concat(notes, f.layout(&d, requests.Requests, served, totals)) {
		a.console.Notice(line)
	}
	return served, background, nil
}

func (a *app) chosenModel(f *generateFlags) (m model.Model, err error) {
	if f.has("deployment") {
		if err := f.sizeOrFile("dtype-size", &f.custom.ElementSize, "dtype", f.file.Cache.Type); err != nil {
			return m, err
		}
	}
	switch {
	case f.has("model"):
		m, err = model.LoadSized(f.model, f.custom.ElementSize)
	case f.has("hidden-size"):
		m, err = f.customModel()
	default:
		m, err = f.file.model(f.custom.ElementSize)
	}
	if err != nil {
		return m, err
	}
	for _, note := range m.Notes {
		a.console.Notice(note)
	}
	if f.has("deployment") {
		if err := a.applyDeployment(f, m); err != nil {
			return m, err
		}
	}
	m.ElementSize = cmp.Or(f.custom.ElementSize, m.ElementSize)
	if f.stateSize > 0 {
		if m, err = m.WithStateSize(f.stateSize); err != nil {
			return m, fmt.Errorf("--state-dtype-size: %w", err)
		}
	}
	if f.mtpLayers > 0 {
		return m.WithMTP(f.mtpLayers)
	}
	return m, nil
}

func (f *generateFlags) customModel() (model.Model, error) {
	m := f.custom
	if m.HiddenSize%m.Heads != 0 {
		return m, fmt.Errorf("--hidden-size %d is not a multiple of --num-heads %d, so the size of a head is unknown; give --model a config.json with head_dim", m.HiddenSize, m.Heads)
	}
	m.Name, m.HeadDim, m.ElementSize = "custom", m.HiddenSize/m.Heads, cmp.Or(m.ElementSize, 2)
	return m, nil
}

func (a *app) requests(f *generateFlags) (trace.Trace, error) {
	if f.mode() == traceMode {
		t, err := a.traceRequests(f, f.has("decode-cache"))
		if err == nil {
			err = a.chooseRecords(f, &t)
		}
		return t, err
	}
	p := f.prompts
	if p.Deviation == 0 && p.Mean > 0 {
		// The default bounds are for the tails of a distribution.
		unlessGiven(f, "min-isl", &p.Min, min(p.Min, p.Mean))
		unlessGiven(f, "max-isl", &p.Max, max(p.Max, p.Mean))
	}
	requests, err := p.Draw()
	if err == nil && (p.Mean < p.Min || p.Mean > p.Max) {
		a.console.Notice(fmt.Sprintf("--isl-mean %d is outside --min-isl %d to --max-isl %d, to which the lengths are clipped; for a fixed length, give --isl-scale 0", p.Mean, p.Min, p.Max))
	}
	return trace.Trace{Requests: requests}, err
}

// chooseRecords drops the routing and the prefill times that flags override.
func (a *app) chooseRecords(f *generateFlags, t *trace.Trace) error {
	routed := slices.ContainsFunc(t.Served, func(s trace.Served) bool { return max(s.Prefill.Index, s.Decode.Index) >= 0 })
	if !routed && (f.has("trace-routing") || f.has("no-trace-routing")) {
		return errors.New("the trace records no workers, so --trace-routing and --no-trace-routing have no effect; drop the flag")
	} else if routed && f.traceRouting && f.deployment.BatchSize > 1 {
		return errors.New("a batch goes to one worker, and the trace names a worker for each request; drop --batch-size, or add --no-trace-routing")
	}
	timed := 0
	for i := range t.Served {
		s := &t.Served[i]
		if f.has("flops-per-gpu") {
			s.PrefillTime = 0
		} else if s.PrefillTime > 0 {
			timed++
		}
	}
	if timed > 0 {
		a.console.Notice(fmt.Sprintf("prefill takes the time that the trace records, for %d of %d requests, one at a time on each worker; --flops-per-gpu estimates it instead", timed, len(t.Requests)))
	}
	return nil
}

func (f *generateFlags) chosenDeployment(m model.Model, t trace.Trace) (d generate.Deployment, err error) {
	d = f.deployment
	d.Model = m
	prefill, decode := recordedEnds(t)
	f.prefill.orRecorded(f, prefill)
	if !f.storage.Only {
		f.decode.orRecorded(f, decode)
	}
	if err := cmp.Or(f.missing(false), f.prefill.size(&d.Prefill, f.gpusPerNode), f.decode.size(&d.Decode, f.gpusPerNode)); err != nil {
		return d, err
	}
	if f.has("deployment") && !f.storage.Only {
		f.pagingOrFile(&d)
	}
	if d.Storage, err = f.chosenStorage(&d); err != nil {
		return d, err
	}
	return d, f.checkPaging(&d)
}

// fitRouting adapts a trace's routing to the workers, and says where they differ.
func (f *generateFlags) fitRouting(d *generate.Deployment, t trace.Trace) []string {
	prefill, decode := recordedEnds(t)
	if !f.traceRouting {
		for _, w := range slices.Concat(prefill, decode) {
			*w = trace.Worker{Index: -1, DPRank: -1}
		}
	}
	notes := prefill.fit(f.prefill.name, d.Prefill)
	if !f.storage.Only {
		notes = append(notes, decode.fit(f.decode.name, d.Decode)...)
	}
	return notes
}
