package export

import (
	"cmp"
	"strconv"

	"github.com/ctperf/ctperf/internal/study/attribution"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// modeOf names the command that made a report.
func modeOf(r *report.Report) string {
	if r.Scan != nil {
		return "scan"
	}
	return string(r.Mode)
}

// scanRecords has a header, a row for each flow of each round, and one for each pair that failed.
func scanRecords(r *report.Report) [][]string {
	hosts := attribution.Hosts(r.WorldSize, r.Ranks)
	records := [][]string{{"round", "src", "dst", "src_host", "dst_host", "bytes", "isolated", "latency_ms", "rate_Gbps", "path", "error"}}
	ends := func(round string, src, dst int) []string {
		return []string{text.Cell(round), strconv.Itoa(src), strconv.Itoa(dst), text.Cell(hosts[src]), text.Cell(hosts[dst])}
	}
	for i := range r.Patterns {
		for _, f := range r.Patterns[i].Flows {
			var gbps *float64
			ms := cmp.Or(f.LatencyMs, f.IsolatedLatencyMs)
			if ms != nil && *ms > 0 && f.Bytes == r.Scan.SizeBytes {
				gbps = new(8 * float64(f.Bytes) / (*ms * 1e6))
			}
			records = append(records, append(ends(r.Patterns[i].Name, f.Src, f.Dst),
				strconv.FormatInt(f.Bytes, 10), strconv.FormatBool(f.LatencyMs == nil), text.NumberCell(ms), text.NumberCell(gbps), text.Cell(f.Path), ""))
		}
	}
	for _, f := range r.Scan.Failures {
		records = append(records, append(ends(f.Round, f.Src, f.Dst), "", "", "", "", "", text.Cell(f.Error)))
	}
	return records
}

// scan takes the place of the patterns' metrics, since its rounds differ from one scan to the next.
func (e exposition) scan(r *report.Report) {
	if r.Verdict == "" {
		return
	}
	e.gauge("scan_healthy", "1 if the scan found no fault, and 0 if it found one.").set(oneIf(r.Verdict == report.Healthy))
	suspects := e.gauge("scan_suspect_info", "A suspect, in the labels. A pair or an uplink has no host. Always 1.")
	for _, s := range r.Suspects {
		host, ranks := s.Host, text.Ranges(s.Ranks)
		if s.Src != nil && s.Dst != nil {
			host, ranks = "", strconv.Itoa(*s.Src)+","+strconv.Itoa(*s.Dst)
		} else if s.Kind == string(attribution.Uplink) {
			host = ""
		}
		suspects.set(1, label{"kind", s.Kind}, label{"symptom", string(s.Symptom)}, label{"host", host}, label{"ranks", cmp.Or(ranks, strconv.Itoa(s.Rank))})
	}
	const bytesPerGbit = 1e9 / 8
	bandwidth := e.gauge("scan_bandwidth_bytes_per_second", "The bandwidth of a typical flow alone.")
	for _, s := range r.Scan.Scopes {
		bandwidth.setMeasured(s.IsolatedGbps, bytesPerGbit, label{"scope", string(s.Scope)})
	}
	latency := e.gauge("scan_latency_seconds", "The time of a typical small message.")
	for _, s := range r.Scan.Scopes {
		latency.setMeasured(s.LatencyMs, 1.0/msPerSecond, label{"scope", string(s.Scope)})
	}
}
