package transferlog

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/internal/text"
)

// The columns that a replay needs. The other two follow from these.
const (
	stampColumn = iota
	taskTypeColumn
	requestColumn
	peerColumn
	bytesColumn
	descriptorsColumn
	prepareColumn
	queueColumn
	transferColumn
	taskColumn
	columns
)

var columnNames = [columns]string{
	"timestamp", "task_type", "unique_rid", "peer_rank", "transfer_size_bytes", "transfer_entry_count",
	"prepare_args_latency_ms", "queue_latency_ms", "transfer_latency_ms", "task_latency_ms",
}

// A header says how to cut a row, and where each column is.
type header struct {
	separator rune
	cells     int
	at        [columns]int
}

// errSummary is for the file that a decode rank writes beside its log, which a glob takes too.
var errSummary = errors.New("a summary of the decode side")

func (l *rankLog) read(r io.Reader, span Span) error {
	var h *header
	lines := input.NewLines(r, make([]byte, input.BufferBytes))
	for lines.NextText() {
		line := string(bytes.Trim(lines.Text, " \u00a0"))
		var err error
		switch {
		case strings.Trim(line, ",; \t") == "", strings.HasPrefix(line, "# "):
		case h == nil:
			h, err = parseHeader(line)
		default:
			err = l.addLine(h, line, lines.Number, span)
		}
		if errors.Is(err, errSummary) {
			l.isSummary = true
			return nil
		} else if err != nil {
			return l.errorAt(lines.Number, err)
		}
	}
	switch {
	case errors.Is(lines.Err, input.ErrTooLong), errors.Is(lines.Err, input.ErrNotText):
		return l.errorAt(lines.Number, lines.Err)
	case lines.Err != nil:
		return fmt.Errorf("cannot read the transfer log %q: %w", l.path, input.WithoutPath(lines.Err))
	case h == nil:
		return l.errorAt(1, errors.New("the file is empty, and a transfer log has at least its header"))
	}
	return nil
}

func (l *rankLog) errorAt(line int, err error) error {
	return errors.New(text.Printable(fmt.Sprintf("%s:%d: %v", l.path, line, err)))
}

func split(line string, separator rune) (cells []string, err error) {
	if strings.Contains(line, `"`) {
		reader := csv.NewReader(strings.NewReader(line))
		reader.Comma, reader.TrimLeadingSpace = separator, separator != '\t' // it would swallow empty cells
		cells, err = reader.Read()
	} else {
		cells = strings.Split(line, string(separator))
	}
	if broken, ok := errors.AsType[*csv.ParseError](err); ok {
		return nil, fmt.Errorf("the row is not valid CSV: %w", broken.Err)
	}
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
	}
	return cells, err
}

func parseHeader(line string) (*header, error) {
	for _, separator := range ",;\t|" {
		names, _ := split(line, separator) // what is not CSV has no names
		for i := range names {
			names[i] = input.Fold(names[i])
		}
		has := func(name string) bool { return slices.Contains(names, input.Fold(name)) }
		switch {
		case has(columnNames[taskTypeColumn]) || has(columnNames[requestColumn]):
			return findColumns(names, separator)
		case has("gen_side_transfer_time(ms)"):
			return nil, errSummary
		case has("RequestID") && has("Bandwidth(Gbps)"):
			return nil, errors.New("this is a log of TensorRT-LLM's C++ transceiver, whose rows have no time of day and no peer, so they cannot be replayed; give the logs of its Python transceiver")
		}
	}
	return nil, fmt.Errorf("%.64q is not the header of a TensorRT-LLM transfer log, which starts with %s", line, strings.Join(columnNames[:peerColumn], ","))
}

func findColumns(names []string, separator rune) (*header, error) {
	h := &header{separator: separator, cells: usedCells(names)}
	var missing []string
	for column, name := range columnNames {
		at := slices.Index(names, input.Fold(name))
		if at < 0 {
			missing = append(missing, name)
		} else if slices.Contains(names[at+1:], names[at]) {
			return nil, fmt.Errorf("the header has %s twice; keep one", name)
		}
		h.at[column] = at
	}
	if len(missing) > 0 {
		return nil, fmt.Errorf("the header has no %s; give the log as TensorRT-LLM wrote it", strings.Join(missing, " and no "))
	}
	return h, nil
}

// usedCells leaves out the empty cells at the end of a row.
func usedCells(cells []string) int {
	n := len(cells)
	for n > 0 && cells[n-1] == "" {
		n--
	}
	return n
}

func (l *rankLog) addLine(h *header, line string, number int, span Span) error {
	cells, err := split(line, h.separator)
	if err != nil {
		return err
	} else if len(cells) < h.cells || usedCells(cells) > h.cells {
		return fmt.Errorf("the row has %s, but the header has %d; remove it if it was cut short", text.Count(len(cells), "cell"), h.cells)
	}
	r := row{decimalComma: h.separator != ','}
	for column, at := range h.at {
		r.cells[column] = cells[at]
	}
	switch taskType := input.Fold(r.cells[taskTypeColumn]); taskType {
	case "kvsendtask":
		t := r.transfer()
		if r.err == nil {
			l.addSend(t, number, span)
		}
	case "auxsendtask":
		if end := r.stamp(); span.holds(end, end) {
			l.aux++
		}
	case "kvrecvtask":
		l.received = append(l.received, r.request())
	case input.Fold(columnNames[taskTypeColumn]):
		return errors.New("the header comes again, as if logs were joined; give each rank's own file, since only its name says who sent")
	default:
		r.refuse(taskTypeColumn, "expected KVSendTask, AuxSendTask or KVRecvTask")
	}
	return r.err
}

func (l *rankLog) addSend(t transfer, line int, span Span) {
	// Threads may write a little out of order.
	const disorder = time.Second
	if l.stepBack == 0 && l.last.Sub(t.end) > disorder {
		l.stepBack = line
	}
	if l.peers == 0 || t.end.Before(l.first) {
		l.first = t.end
	}
	if t.end.After(l.last) {
		l.last = t.end
	}
	l.peers = max(l.peers, t.peer+1)
	switch {
	case !span.holds(t.start, t.end):
		l.outside++
	case t.Bytes == 0:
		l.empty++
	default:
		l.transfers = append(l.transfers, t)
	}
}
