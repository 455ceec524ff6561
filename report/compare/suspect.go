package compare

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/ctperf/ctperf/internal/study/attribution"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// A SuspectKind is the part of a cluster that a Suspect points at.
type SuspectKind string

const (
	// Receiver is everything into a rank.
	Receiver SuspectKind = "receiver"
	// Sender is everything out of a rank.
	Sender SuspectKind = "sender"
	// Pair is everything from one rank to another.
	Pair SuspectKind = "pair"
	// Host is everything into, out of or within a host.
	Host SuspectKind = "host"
	// Uplink is everything between a group of ranks and the others.
	Uplink SuspectKind = "uplink"
	// Storage is a rank's reads and writes. It has no Routes.
	Storage SuspectKind = "storage"
)

// A Suspect is one cause that would explain many slower flows, reads or writes.
type Suspect struct {
	Kind SuspectKind `json:"kind"`
	// Rank is the sender of a Pair, and the lowest rank of a Host or an Uplink.
	Rank int `json:"rank"`
	// Src and Dst are set for a Pair.
	Src  *int   `json:"src,omitempty"`
	Dst  *int   `json:"dst,omitempty"`
	Host string `json:"host,omitempty"`
	// Slowdown is the median ratio of the latencies that it explains. It is 0, and
	// null in JSON, for a scan's suspect that lost or damaged bytes.
	Slowdown float64 `json:"slowdown"`
	// Routes counts the pairs of ranks that it explains, and SlowRoutes those
	// that are above the threshold.
	Routes     int    `json:"routes"`
	SlowRoutes int    `json:"slow_routes"`
	Message    string `json:"message"`
	// SuspectDetails is never nil in a Result. It is a pointer so that a Suspect stays comparable.
	*report.SuspectDetails
}

// MarshalJSON writes null for a Slowdown that was not measured.
func (s Suspect) MarshalJSON() ([]byte, error) {
	type fields Suspect
	if s.Slowdown != 0 {
		return json.Marshal(fields(s))
	}
	return json.Marshal(struct {
		fields
		Slowdown *float64 `json:"slowdown"`
	}{fields: fields(s)})
}

const maxSuspects = 10

func (p *pairing) suspects(checks []Check, threshold float64) (suspects []Suspect, common *float64) {
	changes := p.routeChanges(checks, threshold)
	problem := attribution.Problem{Hosts: attribution.Hosts(p.next.Report.WorldSize, p.ranks()), Slow: math.Log1p(threshold)}
	for _, change := range changes {
		problem.Routes = append(problem.Routes, change.Route)
	}
	problem.Groups = problem.InferGroups()
	findings, shared := problem.ExplainChange(maxSuspects)
	if shared != 0 {
		common = &shared
	}
	suspects = []Suspect{}
	for _, f := range findings {
		s := Suspect{
			Kind: SuspectKind(f.Kind), Rank: f.Rank, Host: problem.Hosts[f.Rank], Slowdown: f.Slowdown, Routes: len(f.Routes), SlowRoutes: f.SlowRoutes,
			Message: describeFinding(f, changes, problem.Hosts), SuspectDetails: new(f.Locate(problem.Hosts, p.ranks())),
		}
		if f.Kind == attribution.Pair {
			s.Src, s.Dst = new(f.Rank), new(f.Dst)
		}
		suspects = append(suspects, s)
	}
	return suspects, common
}

// withPooledEvidence returns the patterns' checks. Where a pool regressed mostly by
// patterns that prove nothing alone, these count as regressed by their mean ratio.
func (p *pairing) withPooledEvidence(checks []Check, threshold float64) (ofPatterns []Check) {
	found, pooled := byFigure(checks), make(map[figure]float64)
	for _, pool := range p.pools() {
		for _, metric := range []Metric{Latency, IsolatedLatency} {
			if found.of(pool.subject, metric).Verdict != Regression {
				continue
			}
			var unproved []figure
			var provedSum, unprovedSum float64
			for _, m := range pool.members {
				own := figure{subject{pattern: m.name}, metric}
				if check := found.of(own.subject, metric); check.Verdict == Regression {
					provedSum += math.Log(check.Ratio)
				} else if check.Verdict != "" {
					unproved, unprovedSum = append(unproved, own), unprovedSum+math.Log(check.Ratio)
				}
			}
			if ratio := math.Exp(unprovedSum / float64(len(unproved))); unprovedSum > provedSum && ratio > 1+threshold {
				for _, own := range unproved {
					pooled[own] = max(pooled[own], ratio)
				}
			}
		}
	}
	ofPatterns = make([]Check, 0, len(checks))
	for _, check := range checks {
		if ratio, inPool := pooled[figure{check.subject(), check.Metric}]; inPool {
			check.Verdict, check.Ratio = Regression, ratio
		}
		if !check.subject().isPool() {
			ofPatterns = append(ofPatterns, check)
		}
	}
	return ofPatterns
}

func describeFinding(f attribution.Finding, changes []routeChange, hosts []string) string {
	share := "everything"
	if f.SlowRoutes < len(f.Routes) || slices.ContainsFunc(f.Routes, func(i int) bool { return changes[i].unchangedElsewhere }) {
		share = "some traffic"
	} else if len(f.Routes) < f.Covered {
		share = "everything else"
	}
	message := fmt.Sprintf("%s %s is %s times slower", share, f.Traffic(hosts), text.Number(f.Slowdown))
	if !slices.ContainsFunc(f.Routes, func(i int) bool { return !changes[i].FineIsolated }) {
		message += ", but only beside other traffic"
	}
	if f.Twin != nil {
		message += "; it is also all the traffic " + f.Twin.Traffic(hosts)
	}
	return message
}
