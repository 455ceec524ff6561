package timetable

import (
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/ctperf/ctperf/matrix"
)

// flowsKey opens a pattern's flows in the indented document. No string can hold it,
// since JSON escapes line breaks.
const flowsKey = "\n      \"flows\": ["

// WriteJSON takes the Timetable as indented JSON, and writes that with each pattern's
// flows put in. They can be gigabytes of text, which encoding/json would hold whole.
func (t *Timetable) WriteJSON(w io.Writer, document string) error {
	for p := range t.workload.All() {
		before, after, found := strings.Cut(document, flowsKey)
		if !found {
			return errors.New("the document has no place for a pattern's flows")
		}
		if _, err := io.WriteString(w, before+flowsKey); err != nil {
			return err
		}
		if err := writeFlows(w, p.Matrix.Flows()); err != nil {
			return err
		}
		document = after
	}
	_, err := io.WriteString(w, document)
	return err
}

func writeFlows(w io.Writer, flows []matrix.Flow) error {
	var item []byte
	for i, f := range flows {
		item = strconv.AppendInt(append(item[:0], "\n        {\n          \"src\": "...), int64(f.Src), 10)
		item = strconv.AppendInt(append(item, ",\n          \"dst\": "...), int64(f.Dst), 10)
		item = strconv.AppendInt(append(item, ",\n          \"bytes\": "...), f.Bytes, 10)
		item = append(item, "\n        }"...)
		if i < len(flows)-1 {
			item = append(item, ',')
		} else {
			item = append(item, "\n      "...)
		}
		if _, err := w.Write(item); err != nil {
			return err
		}
	}
	return nil
}
