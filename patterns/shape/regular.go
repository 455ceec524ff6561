package shape

import "github.com/ctperf/ctperf/matrix"

func incast(ranks int, size int64, _ uint64) []matrix.Flow {
	flows := make([]matrix.Flow, ranks-1)
	for i := range flows {
		flows[i] = matrix.Flow{Src: i + 1, Dst: 0, Bytes: size}
	}
	return flows
}

func outcast(ranks int, size int64, _ uint64) []matrix.Flow {
	flows := make([]matrix.Flow, ranks-1)
	for i := range flows {
		flows[i] = matrix.Flow{Src: 0, Dst: i + 1, Bytes: size}
	}
	return flows
}

func allToAll(ranks int, size int64, _ uint64) []matrix.Flow {
	flows := make([]matrix.Flow, 0, ranks*(ranks-1))
	for src := range ranks {
		for dst := range ranks {
			if dst != src {
				flows = append(flows, matrix.Flow{Src: src, Dst: dst, Bytes: size})
			}
		}
	}
	return flows
}

func ring(ranks int, size int64, _ uint64) []matrix.Flow {
	flows := make([]matrix.Flow, ranks)
	for src := range flows {
		flows[src] = matrix.Flow{Src: src, Dst: (src + 1) % ranks, Bytes: size}
	}
	return flows
}
