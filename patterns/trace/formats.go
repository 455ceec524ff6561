package trace

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/internal/text"
)

// A role is what a column means.
type role int

const (
	timeRole role = iota
	inputRole
	outputRole
	hashRole
	sessionRole
	delayRole
	contextRole
	roles
)

const absent = -1

// A format says how to read a table, whether it is CSV or JSON Lines.
type format struct {
	name    string
	columns [roles]string
	// unit is 0 where times are dates.
	unit time.Duration
	// anyUnit means that nothing says what a time that is a number counts.
	anyUnit    bool
	hashTokens int // 0 if the format does not say
}

var (
	mooncake = format{
		name: "Mooncake", unit: time.Millisecond, hashTokens: 512,
		columns: [roles]string{"timestamp", "input_length", "output_length", "hash_ids", "session_id", "delay", "context_mode"},
	}
	// Bailian's rows are whole prompts, so its chats need no history.
	bailian = format{
		name: "Bailian", unit: time.Second, hashTokens: 16,
		columns: [roles]string{"timestamp", "input_length", "output_length", "hash_ids"},
	}
	anyTable = format{name: "table", anyUnit: true, columns: [roles]string{timeRole: "timestamp", hashRole: "hash_ids"}}

	// These are told apart by their input column.
	knownFormats = []format{
		mooncake,
		{name: "Azure", columns: [roles]string{"TIMESTAMP", "ContextTokens", "GeneratedTokens"}},
		{name: "BurstGPT", unit: time.Second, columns: [roles]string{"Timestamp", "Request tokens", "Response tokens"}},
		{name: "Vidur", unit: time.Second, columns: [roles]string{"arrived_at", "num_prefill_tokens", "num_decode_tokens"}},
	}
)

// A heading is the names of a table's columns, or of a JSON object's keys.
type heading struct{ names, folded []string }

func newHeading(names []string) heading {
	h := heading{names, make([]string, len(names))}
	for i, name := range names {
		h.folded[i] = input.Fold(name)
	}
	return h
}

func (h heading) index(name string) int {
	if name == "" {
		return absent
	}
	return slices.Index(h.folded, input.Fold(name))
}

func (h heading) has(name string) bool { return h.index(name) != absent }

// recognise returns the table's format with the options applied, or false if
// it has no column of input tokens.
func (h heading) recognise(o *Options) (format, bool) {
	f := anyTable
	if o.InputColumn == "" {
		i := slices.IndexFunc(knownFormats, func(f format) bool { return h.has(f.columns[inputRole]) })
		if i < 0 {
			return format{}, false
		}
		f = knownFormats[i]
	}
	if f == mooncake && h.has("parent_chat_id") {
		f = bailian
	}
	if o.TimeColumn != "" {
		f.unit, f.anyUnit = 0, true
	}
	for role, name := range o.columns() {
		f.columns[role] = cmp.Or(name, f.columns[role])
	}
	f.unit, f.hashTokens = cmp.Or(o.TimeUnit, f.unit), cmp.Or(o.HashTokens, f.hashTokens)
	return f, h.has(f.columns[inputRole])
}

// locate returns where each of a format's columns is.
func (h heading) locate(f format) (at [roles]int, err error) {
	for role, name := range f.columns {
		i := h.index(name)
		if i != absent && slices.Contains(at[:role], i) {
			return at, fmt.Errorf("%s is named for two things; give each --trace-...-column flag its own column", quote(h.names[i]))
		}
		at[role] = i
		if i == absent {
			continue
		}
		if next := slices.Index(h.folded[i+1:], h.folded[i]); next >= 0 {
			return at, h.twice(i, i+1+next)
		}
	}
	return at, nil
}

func (h heading) twice(first, second int) error {
	return fmt.Errorf("columns %d (%s) and %d (%s) mean the same; keep one", first+1, quote(h.names[first]), second+1, quote(h.names[second]))
}

var namesArrival = regexp.MustCompile(`^(ts$|time|date|start|created)|arriv|stamp|received`)

// checkTime keeps a column of another name from making all requests arrive at once.
func (h heading) checkTime(f format, o *Options) error {
	name := f.columns[timeRole]
	if h.has(name) {
		return nil
	} else if o.TimeColumn != "" {
		return h.lacks(timeRole, name)
	}
	for i, folded := range h.folded {
		if namesArrival.MatchString(folded) && !strings.HasPrefix(folded, "timeout") {
			return fmt.Errorf("there is no column %s, but there is %s; name the arrivals with --trace-time-column, or remove it", name, quote(h.names[i]))
		}
	}
	return nil
}

// lacks is the error for a flag that names no column.
func (h heading) lacks(r role, name string) error {
	return fmt.Errorf("%s is %s, but the columns are %s", columnFlags[r], quote(name), h.list())
}

func (h heading) list() string {
	const most = 20
	var shown []string
	for _, name := range h.names[:min(len(h.names), most)] {
		shown = append(shown, quote(name))
	}
	if len(h.names) > most {
		return strings.Join(shown, ", ") + " and " + text.Count(len(h.names)-most, "other")
	}
	return cmp.Or(strings.Join(shown, ", "), "none")
}
