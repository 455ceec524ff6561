package trace

import (
	"cmp"
	"strings"
	"time"
)

// A cell is a value with the name of its column or key. The zero cell is absent.
type cell struct{ name, text string }

func (c cell) present() bool { return c != cell{} }

// parseCell returns zero for an absent cell.
func parseCell[T any](c cell, parse func(string) (T, error)) (value T, err error) {
	if !c.present() {
		return value, nil
	}
	value, err = parse(c.text)
	if err != nil {
		err = badValue(c.name, c.text, err)
	}
	return value, err
}

// A record is the cells of a row that mean something.
type record [roles]cell

// A table turns the records of one file into requests.
type table struct {
	found         *rows
	times, delays clock
	decimalComma  bool
	// timeName is the time column as the file spells it.
	timeName string
	previous time.Duration
}

func newTable(found *rows, f format, decimalComma bool) (*table, error) {
	found.dates.anyTable = f.anyUnit
	t := &table{found: found, times: &found.dates, decimalComma: decimalComma}
	t.delays = &elapsedClock{unit: time.Millisecond, decimalComma: decimalComma}
	if f.unit != 0 {
		t.times = &elapsedClock{unit: f.unit, decimalComma: decimalComma}
	}
	return t, found.setFormat(f)
}

func (t *table) add(line int, r *record) error {
	found, at := t.found, t.found.at(line)
	row, err := t.parse(r, at)
	if err != nil {
		return &lineError{line, err}
	}
	if !r[outputRole].present() {
		found.notes.count(noteNoOutput, at)
	}
	s := found.sessions.find(r[sessionRole])
	if err := found.checkTimed(row.timed, s.started, at); err != nil {
		return err
	}
	// Later turns stand with their session, so only first ones should be in order.
	if !s.started && row.InputTokens > 0 {
		if row.Arrival < t.previous {
			found.notes.count(noteUnsorted, at)
		}
		t.previous = row.Arrival
	}
	if err := found.addTurn(s, row, at); err != nil {
		return &lineError{line, err}
	}
	return nil
}

func (t *table) parse(r *record, at place) (row turn, err error) {
	// Where these two can change nothing, they may be another tool's columns of the same name.
	inSession := namesSession(r[sessionRole])
	if !inSession {
		r[contextRole] = cell{}
	}
	if delay := r[delayRole]; delay.present() && (!inSession || r[timeRole].present()) {
		if strings.Trim(delay.text, "0.,") != "" {
			t.found.notes.count(noteStrayDelay, at)
		}
		r[delayRole] = cell{}
	}
	tokens := func(text string) (int, error) { return parseTokens(text, t.decimalComma) }
	arrival, arrivalErr := parseCell(r[timeRole], func(text string) (time.Duration, error) { return t.times.read(text, at) })
	delay, delayErr := parseCell(r[delayRole], func(text string) (time.Duration, error) { return t.delays.read(text, at) })
	input, inputErr := parseCell(r[inputRole], tokens)
	output, outputErr := parseCell(r[outputRole], tokens)
	mode, modeErr := parseCell(r[contextRole], parseContextMode)
	if err := cmp.Or(arrivalErr, delayErr, inputErr, outputErr, modeErr); err != nil {
		return row, err
	}
	t.timeName = cmp.Or(t.timeName, r[timeRole].name)
	row = turn{
		Request: Request{arrival, input, output, at.line},
		timed:   r[timeRole].present(), delay: delay, mode: mode,
	}
	if t.found.options.Prefixes && input > 0 {
		row.hashes, err = t.found.readHashes(r[hashRole], input, t.found.format.hashTokens, at)
	}
	return row, err
}

// ambiguity returns what only the whole file could have settled, and did not.
func (t *table) ambiguity() error {
	return cmp.Or(t.times.ambiguity(t.timeName), t.delays.ambiguity("delay"))
}
