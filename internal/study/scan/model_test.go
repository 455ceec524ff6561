package scan

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ctperf/ctperf/internal/model/fabric"
	"github.com/ctperf/ctperf/internal/model/predict/fair"
	"github.com/ctperf/ctperf/internal/run/summary"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// A model is a cluster on the fabric model, with faults and noise.
type model struct {
	t       testing.TB
	network *fabric.Network
	ranks   []report.Rank
	ports   []report.RDMAPort
	random  *rand.Rand
	// place gives each rank's position on the network.
	place []int
	// factors multiply the rates of links, by name.
	factors map[string]float64
	// alter may change what a flow did. Its times are those of the large transfer and the small.
	alter func(src, dst int, times *[2]time.Duration, outcome *summary.PairOutcome, step int)
	// flowNoise is the deviation of a flow in a round, and sampleNoise that of each sample beyond it.
	flowNoise, sampleNoise float64
	// spent is the time that the model itself took.
	spent time.Duration
}

func parseNetwork(t testing.TB, file string, ranks int) *fabric.Network {
	t.Helper()
	f, err := fabric.Parse("fabric.yaml", strings.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	network, err := f.Network(ranks)
	if err != nil {
		t.Fatal(err)
	}
	return network
}

// newModel has NICs of 400 Gbit/s, and more keys of a fabric file.
func newModel(t testing.TB, seed uint64, hosts, perHost int, keys string) *model {
	m := &model{t: t, random: rand.New(rand.NewPCG(seed, 18)), factors: make(map[string]float64), flowNoise: 0.01, sampleNoise: 0.015}
	m.network = parseNetwork(t, fmt.Sprintf("{nic: 400Gbit, latency: 5us, ranks_per_host: %d, host_bandwidth: 2400Gbit, %s}", perHost, keys), hosts*perHost)
	for rank := range hosts * perHost {
		m.ranks, m.place = append(m.ranks, report.Rank{Rank: rank, Host: fmt.Sprint("node", rank/perHost)}), append(m.place, rank)
	}
	return m
}

func (m *model) slow(factor float64, format string, args ...any) {
	m.factors[fmt.Sprintf(format, args...)] = factor
}

func (m *model) slowHost(factor float64, host int) {
	for _, r := range m.ranks {
		if r.Host == fmt.Sprint("node", host) {
			m.slow(factor, "rank %d in", m.place[r.Rank])
			m.slow(factor, "rank %d out", m.place[r.Rank])
		}
	}
}

func (m *model) slowUplink(factor float64, leaf int) {
	m.slow(factor, "leaf %d up", leaf)
	m.slow(factor, "leaf %d down", leaf)
}

// transferTimes runs one direction of some pairs at once.
func (m *model) transferTimes(round summary.PairRound, step int, rates []float64, pairs []int, times []time.Duration) {
	// The links are numbered anew, so that one pair costs no more than its route.
	numbers, own, routes := make(map[fabric.Link]fabric.Link), []float64{}, make([][]fabric.Link, len(pairs))
	for i, pair := range pairs {
		flow := round.Flow(pair, step)
		for _, link := range m.network.Route(nil, m.place[flow.Src], m.place[flow.Dst]) {
			if _, seen := numbers[link]; !seen {
				numbers[link], own = fabric.Link(len(own)), append(own, rates[link])
			}
			routes[i] = append(routes[i], numbers[link])
		}
	}
	links := fair.New[int](len(own), func(link fabric.Link) float64 { return own[link] })
	for i, pair := range pairs {
		links.Start(pair, float64(round.Bytes), routes[i])
	}
	for end, busy := links.NextEnd(); busy; end, busy = links.NextEnd() {
		links.Advance(end, func(pair int, _ fabric.Link) { times[pair] = end })
	}
}

func (m *model) probe(rates []float64) summary.PairProbe {
	return func(_ context.Context, round summary.PairRound) ([]summary.PairOutcome, error) {
		defer func(began time.Time) { m.spent += time.Since(began) }(time.Now())
		pairs, busy := make([]int, len(round.Pairs)), make(map[int]bool)
		for i, pair := range round.Pairs {
			pairs[i], busy[pair[0]], busy[pair[1]] = i, true, true
		}
		if len(busy) != 2*len(pairs) {
			m.t.Fatalf("the pairs of %s are not disjoint", round.Name)
		}
		atOnce := len(pairs)
		if round.Isolated {
			atOnce = 1
		}
		outcomes, large := make([]summary.PairOutcome, len(pairs)), make([]time.Duration, len(pairs))
		for step := range 2 {
			for together := range slices.Chunk(pairs, atOnce) {
				m.transferTimes(round, step, rates, together, large)
			}
			for pair := range pairs {
				flow, outcome := round.Flow(pair, step), &outcomes[pair]
				latency := m.network.Latency(flow.Src, flow.Dst)
				times := [2]time.Duration{large[pair] + latency, latency}
				outcome.Paths[step] = "rdma"
				if m.alter != nil {
					m.alter(flow.Src, flow.Dst, &times, outcome, step)
				}
				outcome.Runs[step], outcome.Runs[step+2] = m.samples(times[0]), m.samples(times[1])
			}
		}
		return outcomes, nil
	}
}

// samples also stalls one in fifty.
func (m *model) samples(exact time.Duration) (runs []summary.Run) {
	own := m.flowNoise * m.random.NormFloat64()
	for range 5 {
		factor := math.Exp(own + m.sampleNoise*m.random.NormFloat64())
		if m.sampleNoise > 0 && m.random.IntN(50) == 0 {
			factor *= 3
		}
		runs = append(runs, summary.Run{Flows: []summary.FlowRun{{Done: time.Duration(factor * float64(exact))}}})
	}
	return runs
}

func (m *model) scan(o Options) *report.Report {
	m.t.Helper()
	rates, used := make([]float64, m.network.Links()), 0
	for link := range rates {
		rates[link] = m.network.Rate(fabric.Link(link))
		if factor, slowed := m.factors[m.network.Name(fabric.Link(link))]; slowed {
			rates[link] *= factor
			used++
		}
	}
	if used != len(m.factors) {
		m.t.Fatalf("the network lacks a link of %v", m.factors)
	}
	if o.Size == 0 {
		o.Size, o.ChooseSize = LargestSize, true
	}
	o.Notice, o.Progress = func(string) {}, func(report.Phase, int, int) {}
	s, r := New(o), &report.Report{Status: report.StatusOK, WorldSize: len(m.ranks), Ranks: m.ranks, RDMA: m.ports}
	if err := s.Run(m.t.Context(), m.ranks, m.probe(rates)); err != nil {
		m.t.Fatal(err)
	}
	s.Conclude(r)
	return r
}

// causes lists the suspects as "receiver 3", "pair 1>2" or "uplink 0-3", sorted.
func causes(r *report.Report) (names []string) {
	for _, s := range r.Suspects {
		switch s.Kind {
		case "pair":
			names = append(names, fmt.Sprintf("pair %d>%d", *s.Src, *s.Dst))
		case "uplink":
			names = append(names, "uplink "+text.Ranges(s.Ranks))
		case "host":
			names = append(names, "host "+s.Host)
		default:
			names = append(names, fmt.Sprint(s.Kind, " ", s.Rank))
		}
	}
	slices.Sort(names)
	return names
}

func expectCauses(t testing.TB, r *report.Report, want ...string) {
	t.Helper()
	slices.Sort(want)
	if diff := cmp.Diff(want, causes(r)); diff != "" {
		t.Errorf("suspects (-want +got):\n%s", diff)
	}
	if faulty := r.Verdict == report.Faulty; len(want) > 0 && (!faulty || r.Status != report.StatusFaulty) {
		t.Errorf("the verdict is %s, and the status %s", r.Verdict, r.Status)
	}
}

func warningCodes(r *report.Report) (codes []string) {
	for _, w := range r.Warnings {
		codes = append(codes, w.Code)
	}
	return codes
}
