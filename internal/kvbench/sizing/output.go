package sizing

import (
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/matrix"
)

// IORecord is what io-size prints as JSON or CSV.
func (s Sizes) IORecord() Record { return append(s.pageFields(), s.groupTotals()...) }

func (s Sizes) pageFields() Record {
	return Record{
		Text("model", s.Model.Name), Text("config_file", s.File),
		Number("tp_size", s.TP), Number("pp_size", s.PP), Number("page_size", s.PageSize), Text("access_pattern", string(s.Access)),
		Number("element_size", s.Model.ElementSize), Number("kv_bytes_per_token", s.Model.BytesPerToken()), Number("io_size", s.IOBytes),
	}
}

// BatchRecord is what kvcache prints as JSON or CSV.
func (s Sizes) BatchRecord() Record {
	batch := Record{Number("isl", s.ISL), Number("num_requests", s.Requests), Number("batch_size", s.Batch), Number("cache_bytes", s.CacheBytes)}
	return slices.Concat(s.pageFields(), batch, s.groupTotals())
}

// groupTotals come last, so that the columns before them keep their places.
func (s Sizes) groupTotals() Record {
	return Record{Number("state_bytes", s.Model.StateBytes()), Number("long_kv_bytes_per_token", s.Model.LongBytesPerToken())}
}

// Labels are the columns that KVBench's plan CSV has for the model and the deployment.
func (s Sizes) Labels() Record {
	return Record{
		Text("model", s.Model.Name),
		Number("model_strategy_tp_size", s.TP), Number("model_strategy_pp_size", s.PP),
		Text("model_strategy_model_quant_mode", s.WeightPrecision), Text("model_strategy_kvcache_quant_mode", string(s.Precision)),
		Number("model_runtime_isl", s.ISL), optional("model_runtime_osl", s.OSL, s.OSL > 0), Number("model_runtime_num_requests", s.Requests),
		Text("model_system_hardware", s.Hardware), Text("model_system_backend", s.Engine),
		Text("model_system_access_pattern", string(s.Access)), Number("model_system_page_size", s.PageSize),
		Text("model_system_source", string(s.Source)), Text("model_system_destination", string(s.Destination)),
	}
}

// WriteIOTable writes what io-size prints as text.
func WriteIOTable(w io.Writer, all []Sizes) {
	writeTable(w, all, []string{"IO Bytes"}, func(s Sizes) []string { return []string{strconv.FormatInt(s.IOBytes, 10)} })
}

// WriteBatchTable writes what kvcache prints as text.
func WriteBatchTable(w io.Writer, all []Sizes) {
	writeTable(w, all, []string{"ISL", "Num Requests", "Batch Size"}, func(s Sizes) []string {
		return []string{strconv.Itoa(s.ISL), strconv.Itoa(s.Requests), strconv.FormatInt(s.Batch, 10)}
	})
}

// writeTable puts a command's own columns before those that both have.
func writeTable(w io.Writer, all []Sizes, headings []string, cells func(Sizes) []string) {
	grid := text.Grid{append(append([]string{"Model"}, headings...), "IO Size", "TP", "PP", "Page Size", "Access", "Element")}
	for _, s := range all {
		grid = append(grid, append(append([]string{text.Printable(s.Model.Name)}, cells(s)...),
			matrix.FormatSize(s.IOBytes), strconv.Itoa(s.TP), strconv.Itoa(s.PP), strconv.Itoa(s.PageSize), string(s.Access),
			matrix.FormatSize(int64(s.Model.ElementSize))))
	}
	for i, line := range grid.Lines() {
		switch {
		case len(all) == 1:
			fmt.Fprintln(w, line)
		case i == 0:
			fmt.Fprintln(w, line+"  Config")
		default:
			fmt.Fprintln(w, line+"  "+text.Printable(all[i-1].File))
		}
	}
}
