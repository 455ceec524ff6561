package sizing

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"strconv"
	"strings"

	"github.com/ctperf/ctperf/internal/text"
)

// A Record is a JSON object or a CSV row, whose fields keep their order.
type Record []Field

// A Field is a name with a value, spelled for each format.
type Field struct{ name, json, csv string }

// Number makes a field of a whole number.
func Number[T int | int64](name string, value T) Field {
	digits := strconv.FormatInt(int64(value), 10)
	return Field{name, digits, digits}
}

// optional makes a field of a number, which is null unless it is known.
func optional[T int | int64](name string, value T, known bool) Field {
	if !known {
		return Field{name, "null", ""}
	}
	return Number(name, value)
}

// list makes a field that only JSON can show.
func list(name string, records []Record) Field {
	items := make([]string, len(records))
	for i, record := range records {
		items[i] = record.object()
	}
	return Field{name: name, json: "[" + strings.Join(items, ",") + "]"}
}

// Bool makes a field that CSV spells as KVBench does.
func Bool(name string, value bool) Field {
	if value {
		return Field{name, "true", "True"}
	}
	return Field{name, "false", "False"}
}

// Text makes a field that neither a terminal nor a spreadsheet will interpret.
func Text(name, value string) Field {
	cell := text.Printable(value)
	if strings.IndexAny(strings.TrimSpace(cell), "=+-@") == 0 {
		cell = "'" + cell
	}
	return Field{name, quoteJSON(value), cell}
}

// quoteJSON escapes more than encoding/json, which lets C1 controls and
// direction overrides through.
func quoteJSON(value string) string {
	quoted, _ := json.Marshal(value) // a string always encodes
	return text.PrintableJSON(string(quoted))
}

// MarshalJSON writes the fields in their order.
func (r Record) MarshalJSON() ([]byte, error) { return []byte(r.object()), nil }

func (r Record) object() string {
	members := make([]string, len(r))
	for i, field := range r {
		members[i] = quoteJSON(field.name) + ":" + field.json
	}
	return "{" + strings.Join(members, ",") + "}"
}

// WriteCSV writes a header and the records, which all have the same fields.
func WriteCSV(w io.Writer, records []Record) error {
	rows := make([][]string, 1+len(records))
	for i, record := range records {
		for _, field := range record {
			if i == 0 {
				rows[0] = append(rows[0], field.name)
			}
			rows[i+1] = append(rows[i+1], field.csv)
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}
