package patterns

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/internal/input/yamldoc"
)

// A Background is a pattern that repeats for as long as the workload runs. It has
// flows, and no storage work, class or budget. It is paced by its Rate, its Period
// or its sleeps, which lie between two repeats. With none, it goes as fast as it can.
type Background struct {
	Pattern
	// Rate is for each sender, in bytes a second.
	Rate float64
	// Period is the time from the start of one burst to that of the next. Only
	// then may it have a Start, which delays its bursts against the others'.
	Period time.Duration
}

// Pause returns the time for which it sleeps between two repeats.
func (b *Background) Pause() time.Duration { return b.SleepBefore + b.SleepAfter }

// BackgroundOnly returns the background's patterns as those of a workload, in
// which all can be in flight at once. It knows where they are written.
func (w *Workload) BackgroundOnly() *Workload {
	only := &Workload{WorldSize: w.WorldSize, Iters: 1, MaxInFlight: len(w.Background), source: w.backgroundSource}
	for _, b := range w.Background {
		only.Patterns = append(only.Patterns, b.Pattern)
	}
	return only
}

// WithBackground returns a copy of the workload whose background is the patterns
// of another or, if that has none, its background. The findings and the error are as those of Load.
func (w *Workload) WithBackground(other *Workload) (*Workload, []Finding, error) {
	var found findings
	if other.WorldSize != w.WorldSize {
		found.errorf(other.Position(-1), "world-size-mismatch",
			"this background has %d ranks, but the workload has %d; give both the same world size", other.WorldSize, w.WorldSize)
	}
	list, from := slices.Clone(other.Background), other.backgroundSource
	if len(other.Patterns) > 0 {
		list, from = other.asBackground(&found), other.source
	}
	out, taken := *w, map[string]bool{}
	out.Background, out.backgroundSource, out.Files = list, from, slices.Concat(w.Files, other.Files)
	for i := range w.Patterns {
		taken[w.Patterns[i].Name] = true
	}
	for i := range list {
		for taken[list[i].Name] {
			list[i].Name = "background_" + list[i].Name
		}
		taken[list[i].Name] = true
	}
	out.checkBackground(&found)
	if found.errors > 0 {
		return nil, found.of(Warning), &LoadError{found.of(Error)}
	}
	return &out, found.of(Warning), nil
}

// asBackground returns the patterns without what a background cannot use.
func (w *Workload) asBackground(found *findings) (list []Background) {
	if len(w.Background) > 0 {
		found.warnf(w.BackgroundOnly().Position(0), "unused-in-background",
			"this config's traffic patterns become the background, and its own background does not run; to run that, give a config that has no other patterns")
	}
	warned := false
	for i, p := range w.Patterns {
		if !warned && (p.Start != 0 || p.Class != "" || p.Recorded != nil || w.BudgetOf(i) != Budget{}) {
			found.warnf(w.Position(i), "unused-in-background", "as background, all patterns repeat at once, so their start_sec, class, budget and recorded times are not used")
			warned = true
		}
		p.Start, p.Class, p.Budget, p.Recorded = 0, "", Budget{}, nil
		list = append(list, Background{Pattern: p})
	}
	return list
}

// decodeBackground adds the pattern to the others until finish, so that it gets
// its file, its name and its world size as they do.
func (dr *draft) decodeBackground(d *patternDecoder, n *yaml.Node) {
	var b Background
	dr.addPattern(d.patternWith(n, "a background pattern", func(f field) string {
		switch f.Name {
		case "rate":
			yamldoc.Scalar(d.Document, f, &b.Rate, parseRate)
		case "period_sec":
			yamldoc.Scalar(d.Document, f, &b.Period, parsePeriod)
		default:
			return d.unknownKey(f, backgroundLevel)
		}
		return f.Name
	}))
	dr.Background = append(dr.Background, b)
}

func parseRate(key, text string) (float64, error) {
	if number, _, err := input.SplitUnit(text, ""); err == nil && number == 0 {
		return 0, fmt.Errorf("%s must be above 0, not %.64q; remove the key for no limit, or the pattern for no traffic", key, text)
	}
	rate, err := input.ParseRate(text)
	if err != nil {
		return 0, fmt.Errorf("%s is %.64q: %w", key, text, err)
	}
	return rate, nil
}

func parsePeriod(key, text string) (time.Duration, error) {
	period, err := parseSeconds(key, text)
	if err == nil && period == 0 {
		return 0, fmt.Errorf("%s must be above 0; remove the key to repeat the pattern as fast as it can go", key)
	}
	return period, err
}

// separateBackground takes the background's patterns off the end of the others.
func (dr *draft) separateBackground() {
	first := len(dr.Patterns) - len(dr.Background)
	for i := range dr.Background {
		dr.Background[i].Pattern = dr.Patterns[first+i]
	}
	dr.backgroundSource = &source{config: dr.Files[0], origins: dr.origins[first:]}
	dr.Patterns, dr.origins = slices.Clip(dr.Patterns[:first]), dr.origins[:first]
}

func (w *Workload) checkBackground(found *findings) {
	only := w.BackgroundOnly()
	if most := inFlightRange.most; len(w.Background) > most {
		found.errorf(only.Position(most), "too-large", "a background has at most %d patterns, since all run at once; merge some", most)
		return
	}
	for i := range w.Background {
		if err := w.Background[i].check(); err != nil {
			found.errorf(only.Position(i), "bad-background", "background pattern %q %v", w.Background[i].Name, err)
		}
	}
}

// check returns an error that follows the pattern's name.
func (b *Background) check() error {
	switch {
	case b.hasStorage():
		return errors.New("has storage work, which cannot run as background; describe a checkpoint as flows to a rank on the storage's side")
	case b.Matrix.Ranks() > 0 && len(b.Matrix.Flows()) == 0:
		return errors.New("has no traffic; give it a flow, or remove it")
	case b.Class != "" || b.Budget != Budget{}:
		return errors.New("is not timed, so it cannot have a class or a budget; remove that")
	case b.Recorded != nil:
		return errors.New("is not timed, so it cannot have recorded times; remove them")
	case b.Start != 0 && b.Period == 0:
		return errors.New("has a start_sec, but runs from before the workload starts; remove that, or give it a period_sec")
	case b.Rate != 0 && b.Period != 0, b.Pause() != 0 && (b.Rate != 0 || b.Period != 0):
		return errors.New("can be paced by a rate, by a period or by its sleeps, and has two of these; keep one")
	case b.Rate != 0 && input.CheckRate(b.Rate) != nil, checkSeconds("", b.Period.Seconds()) != nil:
		return errors.New("has a rate or a period that is out of range")
	}
	return nil
}
