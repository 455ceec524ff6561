package report

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/ctperf/ctperf/internal/text"
)

// A Verdict is what a scan found.
type Verdict string

const (
	// Healthy means that it has no suspect, and no floor was missed.
	Healthy Verdict = "healthy"
	// Faulty means that it has one, or that one was.
	Faulty Verdict = "faulty"
)

// A Scan holds what "ctperf scan" adds to a report. The report's patterns are its
// rounds, and each of their flows is timed from its own post.
type Scan struct {
	// SizeBytes is the size of the transfers that measure bandwidth, and
	// SmallBytes that of those that measure latency.
	SizeBytes  int64 `json:"size_bytes"`
	SmallBytes int64 `json:"small_bytes"`
	AllPairs   bool  `json:"all_pairs"`
	// Rounds counts all that ran, and Retests those of them that measured suspects again.
	Rounds  int         `json:"rounds"`
	Retests int         `json:"retests"`
	Scopes  []ScanScope `json:"scopes"`
	// Failures has an entry for each time that a pair's transfers did not finish.
	Failures []PairFailure `json:"failures"`
	// BadHosts have a suspect port, or are suspects themselves.
	BadHosts []string `json:"bad_hosts"`
}

// A Scope is a kind of flow. A scan judges a flow against the others of its kind.
type Scope string

// The scopes.
const (
	BetweenHosts Scope = "between_hosts"
	WithinHost   Scope = "within_host"
)

// A ScanScope describes the typical flow of a Scope. Rates are in 10⁹ bits a second.
type ScanScope struct {
	Scope Scope `json:"scope"`
	// Pairs counts those that were measured.
	Pairs int `json:"pairs"`
	// Gbps is the rate in a round, and IsolatedGbps the rate with nothing else in flight.
	Gbps         *float64 `json:"rate_Gbps"`
	IsolatedGbps *float64 `json:"isolated_rate_Gbps"`
	// LatencyMs is the time of a small message.
	LatencyMs *float64 `json:"latency_ms"`
	// SlowBelowGbps is the isolated rate under which a flow counts as slow.
	SlowBelowGbps *float64 `json:"slow_below_Gbps"`
	Floor         *Floor   `json:"floor,omitempty"`
}

// IsEvenlySlow reports whether it has a floor, and missed it.
func (s ScanScope) IsEvenlySlow() bool { return s.Floor != nil && !s.Floor.Met }

// A Floor is the least that a typical flow must reach: alone, or else InRound.
type Floor struct {
	Gbps float64 `json:"rate_Gbps"`
	// Source says where it comes from, for people.
	Source  string `json:"source"`
	InRound bool   `json:"in_round"`
	Met     bool   `json:"met"`
}

// A PairFailure is two ranks that could not exchange their bytes in a round.
type PairFailure struct {
	Round string `json:"round"`
	Src   int    `json:"src"`
	Dst   int    `json:"dst"`
	Error string `json:"error"`
}

// A Suspect is one cause that would explain many bad flows. It has the form of compare's.
type Suspect struct {
	// Kind is sender, receiver, host, pair or uplink.
	Kind string `json:"kind"`
	// Rank is the sender of a pair, and the lowest rank of a host or an uplink.
	Rank int    `json:"rank"`
	Src  *int   `json:"src,omitempty"`
	Dst  *int   `json:"dst,omitempty"`
	Host string `json:"host,omitempty"`
	// Slowdown is measured time over expected time. It is nil if bytes were lost or wrong.
	Slowdown *float64 `json:"slowdown"`
	// Routes counts the directed pairs of ranks that it explains, and SlowRoutes the bad ones among them.
	Routes     int    `json:"routes"`
	SlowRoutes int    `json:"slow_routes"`
	Message    string `json:"message"`
	SuspectDetails
}

// SuspectDetails locate a suspect, and say what is known against it.
type SuspectDetails struct {
	// Ranks are those of a host, or those behind an uplink. Hosts are an uplink's hosts, or a pair's.
	Ranks []int    `json:"ranks,omitempty"`
	Hosts []string `json:"hosts,omitempty"`
	// GPU and NIC name the devices of its rank, or of its host's ranks.
	GPU string `json:"gpu,omitempty"`
	NIC string `json:"nic,omitempty"`

	// Only a scan sets the rest.
	Symptom Symptom `json:"symptom,omitempty"`
	Scope   Scope   `json:"scope,omitempty"`
	// An uplink's rates are the sum of the flows that cross it together.
	MeasuredGbps *float64 `json:"measured_Gbps,omitempty"`
	ExpectedGbps *float64 `json:"expected_Gbps,omitempty"`
	Evidence     []string `json:"evidence,omitempty"`
}

// A Symptom is what a scan saw of a suspect.
type Symptom string

// The symptoms, from the gravest.
const (
	Unreachable  Symptom = "unreachable"
	Corrupt      Symptom = "corrupt"
	LowBandwidth Symptom = "low_bandwidth"
	HighLatency  Symptom = "high_latency"
)

func (r *Report) checkScan() error {
	if r.Scan == nil {
		if r.Verdict != "" || r.Status == StatusFaulty || len(r.Suspects) > 0 {
			return errors.New("it has a scan's verdict, and no scan")
		}
		return nil
	}
	missed := slices.ContainsFunc(r.Scan.Scopes, ScanScope.IsEvenlySlow)
	switch found := missed || len(r.Suspects) > 0; {
	case r.Scan.SizeBytes < 1 || r.Scan.SmallBytes < 1:
		return errors.New("its scan has an impossible size")
	case r.Verdict == "" && r.Error != "":
	case r.Verdict != Healthy && r.Verdict != Faulty:
		return fmt.Errorf("its verdict is %q", r.Verdict)
	case found != (r.Verdict == Faulty), found && r.Status == StatusOK, !found && r.Status == StatusFaulty:
		return fmt.Errorf("its verdict is %s, with %s and the status %s", r.Verdict, text.Count(len(r.Suspects), "suspect"), r.Status)
	}
	var ranks []int
	var figures []*float64
	for _, s := range r.Suspects {
		ranks = append(append(ranks, s.Rank, *cmp.Or(s.Src, &s.Rank), *cmp.Or(s.Dst, &s.Rank)), s.Ranks...)
		figures = append(figures, s.Slowdown, s.MeasuredGbps, s.ExpectedGbps)
	}
	for _, s := range r.Scan.Scopes {
		figures = append(figures, s.Gbps, s.IsolatedGbps, s.SlowBelowGbps, s.LatencyMs)
	}
	if !allWithin(largestRatio, figures...) {
		return errors.New("its scan has an impossible figure")
	}
	for _, f := range r.Scan.Failures {
		ranks = append(ranks, f.Src, f.Dst)
	}
	if i := slices.IndexFunc(ranks, func(rank int) bool { return rank < 0 || rank >= r.WorldSize }); i >= 0 {
		return fmt.Errorf("its scan names rank %d, in a world of %s", ranks[i], text.Count(r.WorldSize, "rank"))
	}
	return nil
}
