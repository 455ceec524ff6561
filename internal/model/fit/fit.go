// Package fit finds the fabric that best explains a measured run's isolated
// latencies.
package fit

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ctperf/ctperf/internal/model/fabric"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// Residuals above these shares of the measured time cause a warning.
const (
	largeRMS   = 0.10
	largeWorst = 0.25
)

// A Result is a fabric file, and how far to trust it.
type Result struct {
	File File
	// Notes give the source, the residuals and what could not be fitted.
	Notes    []string
	Warnings []report.Warning
}

// Report fits a fabric to a run. The source is its name, for the notes. Progress, if
// set, is told of the steps of its one long search. If ctx ends that, the error is its cause.
func Report(ctx context.Context, source string, r *report.Report, progress func(done, total int)) (*Result, error) {
	switch {
	case r.Transport == report.TransportModel:
		return nil, errors.New("it is a prediction, not a measurement; fit the report of a real run")
	case r.Scan != nil:
		return nil, errors.New("it is a scan, which has only two sizes; fit a run of examples/sizes.yaml")
	case r.Status != report.StatusOK && r.Status != report.StatusBudgetFailed:
		return nil, fmt.Errorf("its status is %q, so its figures are not to be trusted; fit a run that ended well", r.Status)
	case r.Baseline == report.BaselineSenderAlone:
		return nil, errors.New("`single` times one pattern, which cannot separate latency from bandwidth; " + sizesAdvice)
	}
	result := &Result{}
	result.notef("Fitted by ctperf fit to the median isolated latencies in %s: %s on %s.", source, text.Count(r.WorldSize, "rank"), r.Transport)
	hosts := layoutOf(r)
	observed := observeTransfers(r, hosts)
	if len(observed.interHost) == 0 {
		return nil, whyNoNIC(r, hosts, observed)
	}
	nic, err := result.fitNIC(ctx, observed, progress)
	if err != nil {
		return nil, err
	}
	intraHost := result.fitHosts(hosts, observed.intraHost, nic.cost[perFragment])
	result.fitPacking(observed, hosts, links{nic, intraHost})
	result.fitStorage(r)
	result.addCaveats(r, observed)

	var file bytes.Buffer
	if err := result.WriteYAML(&file); err != nil {
		return nil, err
	}
	if _, err := fabric.Parse("fitted fabric", &file); err != nil {
		return nil, fmt.Errorf("its figures give no possible fabric: %w", err)
	}
	return result, nil
}

func (r *Result) fitNIC(ctx context.Context, observed transfers, progress func(done, total int)) (*regression, error) {
	fitted := fitCosts(observed.interHost, perByte)
	if observed.hasFragments {
		withFragments, err := fitFragments(ctx, observed.interHost, progress)
		if err != nil {
			return nil, err
		}
		if withFragments.isFarBetterThan(fitted) || withFragments.showsFragments(observed.interHost) && withFragments.rms < fitted.rms {
			fitted = withFragments
		}
	}
	if fitted == nil {
		cause, remedy := whyNoRate(observed.interHost, perByte)
		return nil, fmt.Errorf("%s%s; %s", cause, observed.leftOut(), remedy)
	}
	r.File.NIC = formatRate(8/fitted.cost[perByte], "bit")
	r.File.Latency = formatDelay(fitted.cost[perRun])
	r.File.FragmentCost = formatDelay(fitted.cost[perFragment])
	r.describe("nic", "latency", fitted)
	switch {
	case !observed.hasFragments:
		r.notef("Not fitted: fragment_cost, since no pattern between NICs has shards or pages.")
	case r.File.FragmentCost == "":
		r.notef("Not fitted: fragment_cost, since no pattern was clearly slowed by its fragments, or all alike. Send one size in few fragments and in many.")
	}
	return fitted, nil
}

// fitHosts returns nil if it fits nothing.
func (r *Result) fitHosts(hosts layout, intraHost []observation, fragmentCost float64) *regression {
	if hosts.hostOf == nil {
		r.notef("All ranks were on one host, so nic is the path between its processes, and may say nothing of a network.")
		if len(intraHost) > 0 {
			r.notef("Left out: %s limited by what a rank sends to itself.", text.Count(len(intraHost), "pattern"))
		}
		return nil
	}
	const unfitted = "Not fitted: host_bandwidth, since %s. The model sends flows within a host through the NICs."
	if hosts.ranksPerHost == 0 {
		r.notef(unfitted, "the ranks do not fill the hosts evenly and in order")
		return nil
	}
	if len(intraHost) == 0 {
		r.notef(unfitted, "no pattern without bounce_size is limited by a flow within a host")
		return nil
	}
	// Where posting took much of the time, the bytes may have been waiting for it.
	usable := slices.DeleteFunc(slices.Clone(intraHost), func(o observation) bool { return fragmentCost*o.units[perFragment] > o.seconds/2 })
	if len(usable) == 0 {
		r.notef(unfitted, "posting fragments takes most of the time of every pattern within a host; add some with no shards or pages")
		return nil
	}
	fitted := fitCosts(usable, perByte)
	if fitted == nil {
		cause, remedy := whyNoRate(usable, perByte)
		if posting := len(intraHost) - len(usable); posting > 0 {
			cause += " (not counting " + text.Count(posting, "pattern") + " limited by posting fragments)"
		}
		r.notef(unfitted, "within hosts "+cause+"; "+remedy)
		return nil
	}
	r.File.RanksPerHost = hosts.ranksPerHost
	r.File.HostBandwidth = formatRate(1/fitted.cost[perByte], "B/s")
	// If it were omitted, it would default to the network's latency.
	r.File.HostLatency = cmp.Or(formatDelay(fitted.cost[perRun]), "0us")
	r.describe("host_bandwidth", "host_latency", fitted)
	return fitted
}

func (r *Result) fitStorage(run *report.Report) {
	byRank := observeStorage(run, false)
	if len(byRank) == 0 {
		r.notef("Not fitted: storage, since no read or write was timed alone.")
		return
	}
	rates := slices.DeleteFunc([]term{perByte, perWrittenByte}, func(t term) bool {
		return !slices.ContainsFunc(byRank, func(o observation) bool { return o.units[t] > 0 })
	})
	file := &Storage{}
	fitted, limit, other := fitCosts(byRank, rates...), &file.PerRank, "Ranks that work together may meet a shared limit, which these patterns do not show."
	// If every pattern has the same number of ranks, the two fit equally well.
	if shared := fitCosts(observeStorage(run, true), rates...); shared.isFarBetterThan(fitted) {
		fitted, limit, other = shared, &file.Total, "A limit shared by all ranks explains the storage times better than one for each."
	}
	if fitted == nil {
		r.notef("Not fitted: storage, since %s.", whyNoStorage(byRank, rates))
		return
	}
	*limit = &ReadWrite{formatRate(1/fitted.cost[perByte], "B/s"), formatRate(1/fitted.cost[perWrittenByte], "B/s")}
	file.Latency = formatDelay(fitted.cost[perRun])
	r.File.Storage = file
	r.describe("storage", "storage latency", fitted)
	r.notef("%s", other)
	if run.Storage != nil && run.Storage.PageCache {
		r.warnf("page-cache", "the storage rates may be those of memory; measure with --storage-direct-io")
	}
}

func (r *Result) describe(rateKey, latencyKey string, fitted *regression) {
	r.describeRate(rateKey, fitted)
	if fitted.cost[perRun] == 0 {
		r.noteZero(latencyKey, fitted.leastBytes <= smallBytes, "Add patterns of a few kilobytes.")
	}
	r.warnOfResiduals(rateKey, fitted)
}

// noteZero asks for other patterns only if the run lacks those that would show a cost.
func (r *Result) noteZero(key string, hasPatterns bool, advice string) {
	if hasPatterns {
		advice = "The run has the patterns for it, so it is smaller than their scatter."
	}
	r.notef("Not fitted: %s, which these figures cannot tell from 0. %s", key, advice)
}

func (r *Result) describeRate(rateKey string, fitted *regression) {
	if fitted.degreesOfFreedom == 0 {
		r.warnf("fit-unchecked", "%s has only as many figures as unknowns, so the fit cannot be checked; add patterns of other sizes", rateKey)
	} else {
		margin := 0.0
		for _, t := range []term{perByte, perWrittenByte} {
			if fitted.cost[t] > 0 {
				margin = max(margin, fitted.margin[t]/fitted.cost[t])
			}
		}
		r.notef("%s: ±%.1f%% from %s. Residuals: %.1f%% rms, and at worst %+.1f%% (%.64s).",
			rateKey, 100*margin, text.Count(fitted.points, "figure"), 100*fitted.rms, 100*fitted.worst, fitted.worstPattern)
	}
}

func (r *Result) warnOfResiduals(rateKey string, fitted *regression) {
	if fitted.rms > largeRMS || math.Abs(fitted.worst) > largeWorst {
		r.warnf("fit-residuals", "the fit of %s is off by %.0f%% rms, and by %+.0f%% for %.64s, and predictions will be no better; look for unequal links, a shared uplink, caches or a busy host",
			rateKey, 100*fitted.rms, 100*fitted.worst, fitted.worstPattern)
	}
}

func (r *Result) addCaveats(run *report.Report, observed transfers) {
	if len(observed.kinds) > 1 {
		r.notef("The patterns differ in xfer_op or memory type, and one rate stands for them all.")
	}
	if len(run.Background) > 0 {
		r.notef("The run's background traffic was off for these figures, so the rates are those of idle links.")
	}
	r.notef("Never fitted: leaves, rails and overrides. Add those that the cluster has.")
	var codes []string
	for _, warning := range run.Warnings {
		if !slices.Contains(codes, warning.Code) {
			codes = append(codes, warning.Code)
			r.notef("The run itself warned %.64s.", warning.Code)
		}
	}
}

func (r *Result) notef(format string, args ...any) {
	r.Notes = append(r.Notes, text.Printable(fmt.Sprintf(format, args...)))
}

func (r *Result) warnf(code, format string, args ...any) {
	r.Warnings = append(r.Warnings, report.Warning{Code: code, Message: text.Printable(fmt.Sprintf(format, args...))})
}
