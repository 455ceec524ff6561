package coordinator

import (
	"cmp"
	"context"
	"encoding/hex"
	"maps"
	"slices"

	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/report"
)

const mostMismatches = 100

// inspect has the ranks check some units, and returns their replies by rank.
func (c *Coordinator) inspect(ctx context.Context, t traffic, units plan.Range, withHeads bool) (map[int]*control.Outcome, error) {
	ranks := t.Involved(units)
	replies := make(map[int]*control.Outcome, len(ranks))
	return replies, c.broadcast(ctx, exchange{
		doing: checking, ranks: ranks, background: t.isBackground, allowance: c.bufferAllowance(),
		request: same(control.Request{Collect: &control.Collect{Heads: withHeads}}),
		onReply: func(m *member, reply *control.Reply) error {
			var timed []plan.Step
			if !t.isBackground {
				timed = c.stepsIn(units, m.Rank)
			}
			if !fits(&reply.Outcome, units, timed) {
				return errProtocol
			}
			replies[m.Rank], m.roundTrip = &reply.Outcome, reply.RoundTrip
			return nil
		},
	})
}

func fits(reply *control.Outcome, units plan.Range, steps []plan.Step) bool {
	outside := func(unit int) bool { return unit < units.First || unit >= units.End }
	return !slices.ContainsFunc(reply.Inspection.Mismatches, func(m control.Mismatch) bool { return outside(m.Unit) }) &&
		!slices.ContainsFunc(reply.Inspection.Heads, func(h control.Head) bool { return outside(h.Unit) }) &&
		slices.EqualFunc(steps, reply.Timings, func(s plan.Step, t control.Timing) bool { return len(s.Flows) == len(t.Done) })
}

func (c *Coordinator) recordInspections(units plan.Range, p pass, replies map[int]*control.Outcome) {
	c.recordMismatches(c.foreground(), p, replies)
	if p.phase == report.PhaseWarmup {
		return
	}
	v := &c.result.Verification
	for _, unit := range c.plan.Units[units.First:units.End] {
		// The receiver of a pair that has failed does not reply.
		if len(unit.Receivers) == 0 || replies[unit.Receivers[0]] != nil {
			v.BytesMoved += unit.Bytes + unit.StorageBytes
		}
	}
	var received []report.Received
	for _, dst := range slices.Sorted(maps.Keys(replies)) {
		v.BytesChecked += replies[dst].Inspection.BytesChecked
		for _, head := range replies[dst].Inspection.Heads {
			received = append(received, report.Received{
				Pattern: c.foreground().patternOf(head.Unit).Name, Src: head.Src, Dst: dst, Bytes: head.Bytes, Head: hex.EncodeToString(head.Data),
			})
		}
	}
	if received != nil {
		c.result.Received = received
	}
}

func (c *Coordinator) recordMismatches(t traffic, p pass, replies map[int]*control.Outcome) {
	v := &c.result.Verification
	var mismatches []report.Mismatch
	for _, dst := range slices.Sorted(maps.Keys(replies)) {
		found := replies[dst].Inspection
		v.MismatchCount += found.MismatchCount
		for _, m := range found.Mismatches {
			if c.pairs != nil {
				outcome, step := c.pairs.outcomeOf(m.Unit)
				outcome.Corrupt[step] = true
			}
			mismatches = append(mismatches, report.Mismatch{
				Pattern: t.patternOf(m.Unit).Name, Phase: p.phase, Iteration: p.iteration,
				Src: m.Src, Dst: dst, Storage: m.Storage, Offset: m.Offset, PastEnd: m.PastEnd, Want: m.Want, Got: m.Got,
			})
		}
	}
	// A misplaced flow also tramples its neighbour's guard, so wrong data,
	// which names the culprit, comes first.
	order := map[bool]int{true: 1}
	slices.SortStableFunc(mismatches, func(a, b report.Mismatch) int { return cmp.Compare(order[a.PastEnd], order[b.PastEnd]) })
	if len(v.Mismatches) == 0 && len(mismatches) > 0 {
		c.notice("found wrong bytes, and going on to see how many: %v", mismatches[0])
	}
	v.Mismatches = append(v.Mismatches, mismatches[:min(len(mismatches), mostMismatches-len(v.Mismatches))]...)
}
