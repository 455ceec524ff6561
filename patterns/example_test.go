package patterns_test

import (
	"fmt"
	"log"

	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/patterns"
)

func ExampleLoad() {
	workload, warnings, err := patterns.Load("../examples/prefill-decode.yaml")
	if err != nil {
		log.Fatal(err)
	}
	for _, warning := range warnings {
		log.Print(warning)
	}
	for _, pattern := range workload.Patterns {
		fmt.Println(pattern.Op, matrix.FormatSize(pattern.Matrix.Bytes()), "from ranks", pattern.Matrix.Senders())
	}
	// Output:
	// WRITE 64 MiB from ranks [0]
	// WRITE 16 MiB from ranks [1]
	// READ 16 MiB from ranks [0 1]
}
