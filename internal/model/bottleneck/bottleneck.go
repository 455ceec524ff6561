// Package bottleneck names the links that are predicted to limit a workload.
package bottleneck

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/model/fabric"
	"github.com/ctperf/ctperf/internal/model/predict"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/report"
)

const shownBottlenecks = 5

// A Summary is the prediction in the JSON of `ctperf lint`.
type Summary struct {
	Fabric report.Fabric `json:"fabric"`
	// IterationSec runs to the last byte.
	IterationSec float64      `json:"iteration_sec"`
	Bottlenecks  []Bottleneck `json:"bottlenecks"`
	Overloads    []Overload   `json:"background_overloads,omitempty"`
	// Warnings say what the figures leave out.
	Warnings []report.Warning    `json:"warnings,omitempty"`
	Budgets  report.BudgetChecks `json:"-"`
}

// A Bottleneck is a link, or another limit, with the patterns that it delays.
type Bottleneck struct {
	Link         string `json:"link"`
	Patterns     int    `json:"patterns"`
	FirstPattern string `json:"first_pattern"`
	// HeldSec adds up the latencies of the work that it limits.
	HeldSec float64 `json:"held_sec"`
	// Busy is a share of the iteration, and nil for a limit that is no link.
	Busy *float64 `json:"busy"`
	// Background is the part of Busy that is the background's.
	Background float64 `json:"background_busy,omitempty"`
}

// Analyse predicts one iteration on a fabric, which was read from a file. Progress
// is that of predict.Options.
func Analyse(ctx context.Context, w *patterns.Workload, model *fabric.Fabric, fabricFile string, progress func(done, total int)) (*Summary, error) {
	result, err := predict.Run(ctx, w, model, predict.Options{Progress: progress})
	if err != nil {
		return nil, err
	}
	network, err := model.Network(w.WorldSize)
	if err != nil {
		return nil, err
	}
	carried, err := iterationLoad(w, network, result)
	if err != nil {
		return nil, err
	}
	s := &Summary{
		Fabric: report.Fabric{File: fabricFile, Digest: model.Digest()}, IterationSec: iterationSec(result), Bottlenecks: worstBottlenecks(result),
		Overloads: overloads(w, network), Warnings: predict.PackingWarnings(w, model), Budgets: result.Budgets,
	}
	for _, warning := range result.Warnings {
		if warning.Code == predict.BurstsAveraged {
			s.Warnings = append(s.Warnings, warning)
		}
	}
	busySec, background := carried.secondsByName(), achievedLoad(w, network, result).secondsByName()
	for i, b := range s.Bottlenecks {
		if sec, isLink := busySec[b.Link]; isLink && s.IterationSec > 0 {
			s.Bottlenecks[i].Busy, s.Bottlenecks[i].Background = new(min(sec/s.IterationSec+background[b.Link], 1)), min(background[b.Link], 1)
		}
	}
	return s, nil
}

func iterationSec(r *report.Report) (sec float64) {
	for n, results := range r.IterationsResults {
		for _, result := range results {
			storage := cmp.Or(result.KVBenchStorage, &report.KVBenchStorage{})
			for _, end := range []*float64{result.End, storage.ReadEnd, storage.WriteEnd} {
				if end != nil {
					sec = max(sec, *end-r.Metadata.Iterations[n].Start)
				}
			}
		}
	}
	return sec
}

func worstBottlenecks(r *report.Report) []Bottleneck {
	all, indexOf := []Bottleneck{}, make(map[string]int)
	for i := range r.Patterns {
		p := &r.Patterns[i]
		var counted []string
		add := func(link string, latencyMs *report.Stat) {
			if link == "" || latencyMs == nil {
				return
			}
			if _, known := indexOf[link]; !known {
				indexOf[link] = len(all)
				all = append(all, Bottleneck{Link: link, FirstPattern: p.Name})
			}
			b := &all[indexOf[link]]
			b.HeldSec += latencyMs.P50 / 1e3
			if !slices.Contains(counted, link) {
				b.Patterns++
				counted = append(counted, link)
			}
		}
		add(strings.TrimSuffix(p.Bottleneck, predict.WithoutPacking), p.LatencyMs)
		for _, work := range p.Storage() {
			add(work.Bottleneck, work.LatencyMs)
		}
	}
	slices.SortStableFunc(all, func(a, b Bottleneck) int { return cmp.Compare(b.HeldSec, a.HeldSec) })
	return all[:min(len(all), shownBottlenecks)]
}

// Describe says what it delays, and how busy it is.
func (b Bottleneck) Describe(iterationSec float64) string {
	held := fmt.Sprintf("pattern %q", b.FirstPattern)
	if b.Patterns > 1 {
		held = fmt.Sprintf("%d patterns, such as %q,", b.Patterns, b.FirstPattern)
	}
	message := fmt.Sprintf("%s is predicted to hold up %s for %s in all", b.Link, held, text.Milliseconds(b.HeldSec*1e3))
	if b.Busy != nil {
		message += fmt.Sprintf(", and to be busy for %s%% of an iteration of %s", text.Number(*b.Busy*100), text.Milliseconds(iterationSec*1e3))
	}
	if b.Background > 0 {
		message += fmt.Sprintf("; the background takes %s%% of the link", text.Number(b.Background*100))
	}
	return message
}

func (s *Summary) String() string {
	line := fmt.Sprintf("predicted on %s: %s an iteration", s.Fabric.File, text.Milliseconds(s.IterationSec*1e3))
	if slices.ContainsFunc(s.Warnings, func(w report.Warning) bool { return w.Code == predict.PackingNotCounted }) {
		line += predict.WithoutPacking
	}
	var links []string
	for _, b := range s.Bottlenecks {
		links = append(links, fmt.Sprintf("%s (%s)", b.Link, text.Count(b.Patterns, "pattern")))
	}
	if len(links) > 0 {
		line += "; held up by " + strings.Join(links, ", ")
	}
	return line
}
