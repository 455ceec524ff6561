package compare

import (
	"math"
	"slices"

	"github.com/ctperf/ctperf/report"
)

// A pool is patterns that are judged together. The patterns of one iteration
// share their noise, so an iteration gives a pool one sample at most.
type pool struct {
	subject
	members []match
}

// specs leaves an endpoint the latencies, which are what a slow port changes.
func (p pool) specs() []metricSpec {
	if p.isEndpoint() {
		return transferSpecs[:2]
	}
	return poolSpecs
}

// A sampleGrid is one run's samples of one metric, by pattern and then by iteration.
type sampleGrid [][]float64

// grids has the baselines that measured the metric, and then the new run, all
// over the same patterns. It is nil if the two sides have none in common.
func (p pool) grids(spec metricSpec) []sampleGrid {
	if len(p.members) == 0 {
		return nil
	}
	var baselines []int
	for i := range p.members[0].base {
		if slices.ContainsFunc(p.members, func(m match) bool { return spec.isIn(m.base[i]) }) {
			baselines = append(baselines, i)
		}
	}
	grids := make([]sampleGrid, len(baselines)+1)
	var byRun [][]float64
	for _, m := range p.members {
		byRun = byRun[:0]
		for _, i := range baselines {
			byRun = append(byRun, spec.samples(m.base[i]))
		}
		byRun = append(byRun, spec.samples(m.next))
		if !slices.ContainsFunc(byRun, func(samples []float64) bool { return len(samples) == 0 }) {
			for run, samples := range byRun {
				grids[run] = append(grids[run], samples)
			}
		}
	}
	if len(baselines) == 0 || len(grids[0]) == 0 {
		return nil
	}
	return grids
}

func (p pool) samplePair(spec metricSpec) (pair samplePair, measured bool) {
	grids := p.grids(spec)
	if grids == nil {
		return pair, false
	}
	pair = samplePair{subject: p.subject, spec: spec, batch: 1}
	reduce := sampleGrid.geomeans
	if spec.tail {
		pair.batch = batchSize(grids)
		reduce = func(g sampleGrid) []float64 { return g.p99s(pair.batch) }
	}
	if pair.batch == 0 {
		return pair, false
	}
	for _, grid := range grids[:len(grids)-1] {
		samples := reduce(grid)
		pair.base, pair.baseMedians = append(pair.base, samples), append(pair.baseMedians, median(samples))
	}
	pair.next = reduce(grids[len(grids)-1])
	pair.nextMedian = median(pair.next)
	return pair, true
}

// iterations counts those that every pattern has. A run may end within one.
func (g sampleGrid) iterations() int {
	return len(slices.MinFunc(g, func(a, b []float64) int { return len(a) - len(b) }))
}

// geomeans has the geometric mean of each iteration. A pattern that is 10% slower
// moves it by the same amount whatever its size, whereas a mean follows the
// largest pattern and a median the middle one.
func (g sampleGrid) geomeans() []float64 {
	means := make([]float64, g.iterations())
	for i := range means {
		sum := 0.0
		for _, samples := range g {
			sum += math.Log(max(samples[i], shortestMs))
		}
		means[i] = math.Exp(sum / float64(len(g)))
	}
	return means
}

// A p99 is judged if each run has fewestBatches. A longer run's batches grow
// once there are ampleBatches, which steadies their p99.
const fewestBatches, ampleBatches = 10, 20

// batchSize is how many iterations give one p99, or 0 if a run has too few. All
// runs share it, since the p99 of fewer samples reads lower.
func batchSize(grids []sampleGrid) int {
	patterns, iterations := len(grids[0]), math.MaxInt
	for _, grid := range grids {
		iterations = min(iterations, grid.iterations())
	}
	size := (report.MinP99Samples + patterns - 1) / patterns
	if iterations < fewestBatches*size {
		return 0
	}
	return max(size, iterations/ampleBatches)
}

// p99s has the p99 of each whole batch of iterations.
func (g sampleGrid) p99s(batch int) []float64 {
	tails := make([]float64, g.iterations()/batch)
	pooled := make([]float64, 0, len(g)*batch)
	for i := range tails {
		pooled = pooled[:0]
		for _, samples := range g {
			pooled = append(pooled, samples[i*batch:(i+1)*batch]...)
		}
		tails[i] = max(report.NewStat(pooled).P99, shortestMs)
	}
	return tails
}

// keptTooFewForTail reports whether every run timed enough for the pool's p99 to be
// judged, and yet one with a duration kept too few of its samples.
func (p pool) keptTooFewForTail() bool {
	grids := p.grids(endToEndSpec)
	if p.isEndpoint() || grids == nil || batchSize(grids) > 0 {
		return false
	}
	timed, thinned := 0, false
	for _, m := range p.members {
		fewest := math.MaxInt
		for _, pattern := range append(slices.Clone(m.base), m.next) {
			if stat := pattern.EndToEndMs; stat != nil {
				fewest, thinned = min(fewest, stat.N), thinned || stat.N > len(stat.Samples)
			}
		}
		if m.next.EndToEndMs != nil {
			timed += fewest
		}
	}
	return thinned && timed >= fewestBatches*report.MinP99Samples
}
