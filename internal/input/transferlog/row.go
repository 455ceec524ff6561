package transferlog

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/ctperf/ctperf/internal/input"
)

const (
	stampLayout = "2006-01-02 15:04:05.000"
	// resolution is that of a stamp, which is cut and not rounded.
	resolution = time.Millisecond
)

// ParseTime reads a time as the logs write it, with no zone. The seconds and their fraction are optional.
func ParseTime(value string) (time.Time, error) {
	for _, layout := range []string{"2006-01-02 15:04:05", "2006-01-02 15:04"} {
		if t, err := time.Parse(layout, strings.Replace(value, "T", " ", 1)); err == nil && t.Year() >= 1970 {
			return t, nil
		}
	}
	return time.Time{}, errors.New("not a date and time as the log writes them, such as '2026-01-05 10:00:00'")
}

func stampText(t time.Time) string { return t.Format(stampLayout) }

// A row reads its cells, and keeps the first mistake.
type row struct {
	cells        [columns]string
	decimalComma bool
	err          error
}

func (r *row) refuse(column int, cause string) {
	if r.err == nil {
		r.err = fmt.Errorf("%s is %.64q: %s", columnNames[column], r.cells[column], cause)
	}
}

func (r *row) transfer() transfer {
	t := transfer{end: r.stamp(), request: r.request(), peer: int(r.whole(peerColumn, input.MaxRanks-1))}
	t.Bytes, t.Descriptors = r.whole(bytesColumn, math.MaxInt64/input.MaxRanks), int(r.whole(descriptorsColumn, math.MaxInt32))
	t.PrepareMs, t.QueueMs = r.milliseconds(prepareColumn), r.milliseconds(queueColumn)
	t.TransferMs, t.TaskMs = r.milliseconds(transferColumn), r.milliseconds(taskColumn)
	// A rank whose heads another rank sends logs a transfer of nothing.
	if r.err == nil && t.Bytes > 0 {
		r.err = t.Validate()
	}
	// Only the notification lies between a transfer's end and its stamp.
	t.start = t.end.Add(-time.Duration(math.Round(t.TransferMs * float64(time.Millisecond))))
	return t
}

// stamp wants the milliseconds, which a spreadsheet drops: without them, a
// second's transfers would all seem to overlap.
func (r *row) stamp() time.Time {
	t, err := ParseTime(r.cells[stampColumn])
	if err != nil || !strings.ContainsAny(r.cells[stampColumn], ".,") {
		r.refuse(stampColumn, "expected a date and a time with milliseconds, such as 2026-01-05 10:00:00.120")
	}
	return t
}

// request refuses 1.23E+17, a spreadsheet's idea of a long id, which many would share.
func (r *row) request() string {
	id := strings.TrimSuffix(r.cells[requestColumn], ".0")
	if digits := strings.TrimPrefix(id, "-"); digits == "" || len(digits) > 40 || strings.Trim(digits, "0123456789") != "" {
		r.refuse(requestColumn, "expected a request's number, in digits alone")
	}
	return strings.Clone(id) // not the whole line that it is cut from
}

// whole takes 64.0 too, which pandas makes of a column with gaps.
func (r *row) whole(column int, most int64) int64 {
	n, err := strconv.ParseInt(strings.TrimSuffix(r.cells[column], ".0"), 10, 64)
	if err != nil || n < 0 || n > most {
		r.refuse(column, fmt.Sprintf("expected a whole number from 0 to %d, in digits alone", most))
	}
	return n
}

var decimal = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

// milliseconds takes the mark in 2.000 for a decimal one, since the engine writes three decimals.
func (r *row) milliseconds(column int) float64 {
	value := r.cells[column]
	if r.decimalComma {
		value = strings.Replace(value, ",", ".", 1)
	}
	ms, err := strconv.ParseFloat(value, 64)
	if err != nil || !decimal.MatchString(value) || ms > float64(input.MaxTime.Milliseconds()) {
		r.refuse(column, "expected milliseconds from 0 to a year, such as 2.400")
		return 0
	}
	return ms
}
