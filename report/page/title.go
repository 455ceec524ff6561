package page

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
	"github.com/ctperf/ctperf/report/internal/wording"
)

// workloadName is the config's file or, in a report without one, the first patterns.
func workloadName(r *report.Report) string {
	const namedPatterns, columns = 3, 40
	if r.Scan != nil {
		return "Network scan"
	}
	if config := r.Environment.Config; config != "" {
		folder, file := path.Split(config)
		// Every generated workload has this file, so only its folder tells them apart.
		if file == "metadata.yaml" && folder != "" {
			file = path.Join(path.Base(folder), file)
		}
		return text.Printable(file)
	}
	if len(r.Patterns) == 0 {
		return "Unknown workload"
	}
	var names []string
	for i := range min(namedPatterns, len(r.Patterns)) {
		names = append(names, text.Shorten(text.Printable(r.Patterns[i].Name), columns))
	}
	if len(names) == 1 {
		return "Pattern " + names[0]
	}
	name := "Patterns " + strings.Join(names, ", ")
	if more := len(r.Patterns) - len(names); more > 0 {
		name += fmt.Sprintf(" and %d more", more)
	}
	return name
}

// title says how, where and when the workload ran.
func title(r *report.Report) string {
	name := string(r.Mode)
	if r.Scan != nil {
		name = "scan"
	}
	if r.IsPrediction() {
		name = "PREDICTION of " + name
	} else if r.Storage != nil && !slices.ContainsFunc(r.Patterns, func(p report.Pattern) bool { return p.Bytes > 0 }) {
		name += " on storage"
	} else if r.Transport != "" {
		name += " over " + r.Transport
	}
	name += ": " + text.Count(r.WorldSize, "rank")
	switch {
	case r.IsPrediction() && r.Fabric != nil:
		name += " on " + r.Fabric.File
	case len(r.Ranks) > 0:
		name += " " + hosts(r.Ranks)
	}
	if r.Scan != nil {
		name += ", " + strings.Join(wording.ScanFacts(r), ", ")
	}
	name = text.Printable(name) + wording.InFlight(r) + wording.Scaling(r.Environment.Scale, r.Environment.TimeScale)
	if start := r.Metadata.Start; start != nil && !r.IsPrediction() {
		return fmt.Sprintf("%s, %s", name, instant(*start))
	}
	return name
}
