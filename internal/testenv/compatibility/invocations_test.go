package compatibility

// An invocation is a command line whose exit code is held. If it prints JSON,
// the fields and the codes in that are held too.
type invocation struct {
	line string
	// document names the JSON that it prints.
	document string
	// values are the paths of fields whose values are held: verdicts, and the
	// defaults in effect, which help only claims.
	values []string
	// ofHost marks JSON that varies with the machine or its load.
	ofHost bool
}

const (
	overTCP = " --transport tcp --json-output-path -"
	model   = " --model llama-3.1-8b --isl 64 --page-size 16 --access-pattern block"
	serving = "generate --model llama-3.1-8b --num-prefill-nodes 1 --num-decode-nodes 1 --ppn 1 --num-user-requests 40"
)

var (
	status  = []string{".status"}
	verdict = []string{".verdict"}
	outcome = []string{".outcome"}
)

// invocations run in order in one folder, so one may read what another wrote.
// A released line must stay as it is, since the lists quote it.
var invocations = []invocation{
	{line: "--version"},
	{line: "no-such-command"},
	{line: "sequential pair.yaml --no-such-flag"},
	{line: "version --format json", document: "version", ofHost: true},
	{line: "doctor --format json", document: "doctor", ofHost: true},

	{line: "sequential pair.yaml" + overTCP, document: "run", ofHost: true, values: []string{
		".status", ".mode", ".schema_version", ".verification.enabled",
		".environment.iters", ".environment.isolation_iters", ".environment.warmup_iters",
	}},
	{line: "sequential config.yaml --scale 0.5" + overTCP, document: "run", ofHost: true, values: status},
	{line: "single single.yaml" + overTCP, document: "run", ofHost: true, values: []string{".mode", ".baseline"}},
	{line: "sequential over-budget.yaml" + overTCP, document: "run", ofHost: true, values: status},
	{line: "sequential pair.yaml --require-path rdma" + overTCP, document: "run", ofHost: true, values: status},
	{line: "sequential mistakes.yaml"},
	{line: "sequential pair.yaml --json-output-path absent/result.json"},
	{line: "sequential pair.yaml --transport tcp --nics mlx5_0"},
	{line: "sequential pair.yaml --transport ipc --mem-type cuda"},

	{line: "predict config.yaml --fabric fabric.yaml --scale 0.5 --format json", document: "prediction", values: status},
	{line: "predict over-budget.yaml --fabric fast.yaml --format json", document: "prediction", values: status},
	{line: "predict pair.yaml --fabric fast.yaml --json-output-path fast.json"},
	{line: "predict pair.yaml --fabric slow.yaml --json-output-path slow.json"},
	{line: "predict over-budget.yaml --fabric fast.yaml --json-output-path over-budget.json"},
	{line: "predict config.yaml --fabric absent.yaml"},

	{line: "compare prediction.json prediction.json --format json", document: "compare", values: []string{".verdict", ".threshold"}},
	{line: "compare fast.json slow.json --format json", document: "compare", values: verdict},
	{line: "compare single.json single.json --format json", document: "compare", values: verdict},
	{line: "compare fast.json over-budget.json --format json", document: "compare", values: verdict},
	{line: "compare sequential.json single.json"},
	{line: "compare sequential.json config.yaml"},

	{line: serving + " --rate 1 --results-dir served"},
	{line: serving + " --rate 1 --batch-size 2 --results-dir batched"},
	{line: "generate --shape ring --ranks 4 --size 1M --results-dir ring"},
	{line: "generate --model no-such-model --num-prefill-nodes 1 --num-decode-nodes 1"},

	{line: "capacity requests.yaml --slo 1s --fabric fabric.yaml --format json", document: "capacity", values: []string{".outcome", ".percentile"}},
	{line: "capacity requests.yaml --slo 1us --fabric fabric.yaml --format json", document: "capacity", values: outcome},
	{line: "capacity served/metadata.yaml --slo 2s --fabric fast.yaml --format json", document: "capacity", values: outcome},
	{line: "capacity served/metadata.yaml batched/metadata.yaml requests.yaml --slo 2s --fabric fast.yaml --format json", document: "capacity"},
	{line: "capacity requests.yaml --slo 1s --transport ipc --format json", document: "capacity", ofHost: true, values: outcome},
	{line: "capacity pair.yaml --slo 1s --fabric fabric.yaml"},

	{line: "lint config.yaml over-budget.yaml --fabric fabric.yaml --format json", document: "lint"},
	{line: "lint mistakes.yaml syntax.yaml lines.yaml section.yaml --format json", document: "lint"},
	{line: "lint empty.txt ragged.txt oblong.txt bad-size.txt fraction.txt empty-cell.txt --format json", document: "lint"},
	{line: "lint zero.txt self.txt incast.txt paged.yaml asleep.yaml --format json", document: "lint"},
	{line: "lint pair.yaml requests.yaml --world-size 1 --host-memory 1K --gpu-memory 1K --format json", document: "lint"},
	{line: "lint over-budget.yaml --fabric slow.yaml --format json", document: "lint"},
	{line: "lint ragged.txt --format sarif", document: "sarif"},
	{line: "lint self.txt"},
	{line: "lint self.txt --strict"},
	{line: "lint pair.yaml --fabric absent.yaml"},

	{line: "schedule config.yaml --format json", document: "schedule"},
	{line: "schedule mistakes.yaml"},

	{line: "report sequential.json --format trace", document: "trace"},
	{line: "report prediction.json --format trace", document: "trace"},
	{line: "report failed.json"},
	{line: "report config.yaml"},

	{line: "fit sizes.json --format json", document: "fit"},
	{line: "fit single.json"},

	{line: "kvcache --format json" + model, document: "kvcache"},
	{line: "io-size --format json" + model, document: "io-size"},
	{line: "plan --format json --source gpu --destination gpu" + model, document: "plan"},
	{line: "plan --format json --source gpu --backend GDS" + model, document: "plan"},
	{line: "plan --format json --source gpu --backend GDS_MT" + model, document: "plan"},
	{line: "plan --format json --source gpu --destination gpu --backend GPUNETIO" + model, document: "plan"},
	{line: "plan --format json --backend POSIX" + model, document: "plan"},
	{line: "plan --format json --backend HF3FS" + model, document: "plan"},
	{line: "plan --format json --backend OBJ" + model, document: "plan"},
	{line: "kvcache --model absent.json"},
	{line: "profile --backend POSIX --filepath . --json-output-path -" + model, document: "run", ofHost: true, values: status},
	{line: "profile --backend POSIX --nixlbench" + model},

	// From the second release on.
	{line: "sequential second/config.yaml" + overTCP, document: "run", ofHost: true, values: []string{".status", ".environment.max_in_flight"}},
	{line: "sequential pair.yaml --duration 100ms" + overTCP, document: "run", ofHost: true, values: status},
	{line: "sequential pair.yaml --no-save-samples" + overTCP, document: "run", ofHost: true, values: []string{".samples_omitted"}},
	{line: "single matrix.txt --iters 1" + overTCP, document: "run", ofHost: true, values: status},
	{line: "sequential pair.yaml --duration 1s --iters 2"},
	{line: "sequential pair.yaml --gpu-copy kernel"},
	{line: "sequential trace.jsonl"},
	{line: "scan --ranks 2 --size 64K --transport tcp --min-bandwidth 100000Gbit --format json", document: "scan", ofHost: true, values: []string{".status", ".verdict"}},
	{line: "scan"},

	{line: "sweep pair.yaml --vary block_size=none,1K --fabric fast.yaml --format json", document: "sweep", values: []string{
		".kind", ".schema_version", ".rank_by", ".points[].ranking",
	}},
	{line: "sweep --vary size=4K --transport tcp --iters 1 --format json", document: "sweep", ofHost: true, values: []string{".rounds"}},
	{line: "sweep over-budget.yaml --vary scale=1,2 --fabric fast.yaml"},
	{line: "sweep pair.yaml --vary no_such_key=1"},

	{line: "predict second/config.yaml --fabric second/fabric.yaml --format json", document: "prediction", values: status},
	{line: "lint second/config.yaml --fabric fast.yaml --background-rate 800Gbit --format json", document: "lint"},
	{line: "lint trace.jsonl --format json", document: "lint"},
	{line: "schedule second/config.yaml --format json", document: "schedule"},
	{line: "capacity second/config.yaml --slo 1s --fabric second/fabric.yaml --format json", document: "capacity"},
	{line: "compare second/prediction.json second/prediction.json --allow-changes --format json", document: "compare", values: verdict},
	{line: "compare second/saved/bare.json second/saved/bare.json"},
	{line: "report fast.json slow.json second/saved/sweep.json"},
	{line: "report second/saved/sweep.json --format trace"},
	{line: "kvcache --model second/saved/model.yaml --groups --isl 64 --page-size 16 --format json", document: "groups"},

	{line: "generate --model llama-3.1-8b --prefill-workers 1 --decode-workers 1 --trace trace.jsonl --decode-cache 40G --results-dir reuse"},
	{line: "predict reuse/metadata.yaml --fabric fast.yaml --format json", document: "prediction", values: []string{".patterns[].bytes"}},
	{line: "generate --model llama-3.1-8b --prefill-workers 1 --decode-workers 1 --trace table.csv --trace-input-column prompt --trace-time-column at"},
}
