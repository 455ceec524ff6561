package compatibility

import (
	"strconv"
	"strings"
	"testing"
)

// codes has every code of a warning, a finding or a problem, by what gives it.
var codes = map[string]string{
	"run": `above-link-rate beats-prediction budget-few-samples budget-scaled clock-uncertainty
		cpu-oversubscribed cross-numa gds-compat gds-unregistered gpu-shared page-cache prediction
		release-lag slow-path start-skew tcp-fallback unsteady-baseline unsteady-storage
		background-short bursts-averaged coordinator-core gds-experimental gds-unknown gpus-hidden
		gpus-inaccessible locked-memory nixl-builds nixl-metrics nixl-param packing-memory
		packing-not-counted suspended ucx-conf`,
	"scan": `scan-no-controls scan-no-peers scan-noisy scan-shared-limit scan-small-size scan-unconfirmed`,
	"capacity": `batched different-requests few-requests not-compared too-short
		background-short bursts-averaged packing-memory packing-not-counted uneven-curve`,
	"compare": `baseline-failed kvbench noisy not-measured not-predicted one-baseline pattern-vanished
		run-failed unverified background-heavier background-lighter baseline-skipped baselines-disagree
		level-faster level-slower odd-baseline samples-thinned scan-fault scan-fault-gone short-history`,
	"fit": `fit-residuals fit-unchecked packing-not-fitted page-cache`,
	"doctor": `cross-numa cuda-broken locked-memory narrow-pcie no-gpu no-gpudirect no-nvml no-rdma no-ucx
		numa-unknown port-down rdma-inaccessible transport-fails ucx-without-cuda ucx-without-verbs
		gpus-hidden hosts-differ hosts-not-compared nixl-broken ranks-missing ranks-refused slow-path
		topology-file transfer-fails ucx-module-broken`,
	"lint": `all-zero bottleneck fabric-mismatch gpu-memory host-memory imbalance incast long-run no-overlap outlier
		predicted-budget self-send tiny-fragments unmeasured-budget unused-ranks wrong-world-size
		background-overload bursts-averaged no-background packing-memory packing-not-counted unused-max-in-flight`,
	"config": `bad-section bad-value conflicting-keys duplicate-flow duplicate-key json-syntax missing-file
		missing-key moved-file start-order too-many-warnings unknown-key unreadable-file
		world-size-mismatch yaml-syntax anchors-only bad-background unknown-class unused-in-background wrong-file`,
	"matrix": `ambiguous-number bad-encoding bad-labels bad-separator bad-size doubtful-labels empty-cell
		empty-file fractional-size non-square-matrix numbered-edges numeric-labels ragged-matrix
		split-number too-large too-many-errors unit-in-heading wrong-file`,
}

// Many codes need hardware or load to appear, so this looks for them in the
// source. The invocations provoke those that any machine can give.
func TestReleasedCodesAreStillInTheSource(t *testing.T) {
	t.Parallel()
	tree, err := source()
	must(t, err)
	literals := tree.literals()
	var facts []string
	for giver, list := range codes {
		for code := range strings.FieldsSeq(list) {
			if literals[strconv.Quote(code)] {
				facts = append(facts, giver+" "+code)
			} else {
				t.Errorf("no string in the program is the %s code %q", giver, code)
			}
		}
	}
	holdList(t, "codes.txt", facts)
}
