package patterns

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ctperf/ctperf/internal/input/yamldoc"
)

// A Budget holds limits on a pattern's figures, or on pooled ones. A zero field sets no limit.
type Budget struct {
	MaxP99LatencyMs float64
	// MinBandwidthGBps is in 10⁹ bytes a second, at the median latency.
	MinBandwidthGBps float64
	// MaxCongestion bounds the ratio of the medians.
	MaxCongestion float64
	// Both count from a pattern's arrival: to its last byte, and to its release.
	MaxP99EndToEndMs, MaxP99QueueMs float64
}

// BudgetOf returns the limits that the pattern with this index is held to: its
// own and, if it has flows or storage work, the workload's where it sets none.
func (w *Workload) BudgetOf(pattern int) Budget {
	p := &w.Patterns[pattern]
	if len(p.Matrix.Flows()) == 0 && !p.hasStorage() {
		return p.Budget
	}
	own, general := p.Budget, w.Budget.limits()
	for i, limit := range own.limits() {
		*limit = cmp.Or(*limit, *general[i])
	}
	return own
}

// limits returns the fields in the order of budgetKeys.
func (b *Budget) limits() [5]*float64 {
	return [5]*float64{&b.MaxP99LatencyMs, &b.MinBandwidthGBps, &b.MaxCongestion, &b.MaxP99EndToEndMs, &b.MaxP99QueueMs}
}

func (b *Budget) check() error {
	for _, limit := range b.limits() {
		if !isFinite(*limit) || *limit < 0 {
			return errors.New("the limits of a Budget must be finite, and 0 or more")
		}
	}
	return nil
}

// decodeBudget returns the limits under f, and where f stands.
func (d *document) decodeBudget(f field) (Budget, *Position) {
	var b Budget
	if mapping := d.Expect(f.Value, yaml.MappingNode, f.Name, `a mapping such as {"max_p99_latency_ms": 20}`); mapping != nil {
		fields := d.Fields(nil, mapping, 0)
		if len(fields) == 0 && !d.Exhausted() {
			d.Failf(f.Value, "bad-value", "the budget is empty, so it checks nothing; set one of %s, or remove it", strings.Join(budgetKeys, ", "))
		}
		for _, limit := range fields {
			if i := slices.Index(budgetKeys, limit.Name); i >= 0 {
				yamldoc.Scalar(d.Document, limit, b.limits()[i], parseLimit)
			} else {
				d.unknownKey(limit, budgetLevel)
			}
		}
	}
	return b, new(d.at(f.Key))
}

func parseLimit(key, text string) (float64, error) {
	limit, err := parseDecimal(key, text, "a number with no unit after it, like 2.5")
	if err == nil && limit <= 0 {
		return 0, fmt.Errorf("%s must be above 0, not %.64q; remove the key to do without", key, text)
	}
	return limit, err
}
