package trace

import (
	"fmt"
	"slices"
)

// jsonTable reads JSON Lines as a table, whose format the first row decides.
type jsonTable struct {
	found *rows
	table *table

	// Most rows have the keys of the row above, and so the same columns.
	heading heading
	at      [roles]int
	seen    [roles]bool
}

// readJSONLines reads from the current line on.
func readJSONLines(lines traceLines, found *rows) error {
	j := jsonTable{found: found}
	var row object
	for more := true; more; more = lines.nextContent() {
		line := string(lines.content())
		err := row.parse(line)
		if err == nil && j.table == nil && found.options.InputColumn == "" && isDynamo(&row) {
			return readDynamo(lines, found)
		}
		if err == nil && (j.table == nil || !slices.Equal(row.keys, j.heading.names)) {
			err = j.findColumns(newHeading(slices.Clone(row.keys)))
		}
		if err != nil {
			return &lineError{lines.Number, err}
		}
		if err := j.add(lines.Number, row.values); err != nil {
			return err
		}
	}
	if err := lines.err(); err != nil {
		return err
	}
	for r, name := range found.options.columns() {
		if name != "" && !j.seen[r] {
			return j.heading.lacks(role(r), name)
		}
	}
	return nil
}

func (j *jsonTable) findColumns(h heading) (err error) {
	options := &j.found.options
	f, known := h.recognise(options)
	switch {
	case !known && j.table != nil:
		return j.noInput()
	case !known && options.InputColumn != "":
		return h.lacks(inputRole, options.InputColumn)
	case !known:
		return fmt.Errorf("the row has no input_length, only %s; text is not tokenized, so add the count, or %s", h.list(), nameColumns)
	case j.table == nil:
		if err := h.checkTime(f, options); err != nil {
			return err
		}
		j.table, err = newTable(j.found, f, false)
	default:
		err = j.found.setFormat(f)
	}
	if err != nil {
		return err
	}
	j.found.doubtUnit(h)
	j.heading = h
	j.at, err = h.locate(f)
	return err
}

func (j *jsonTable) add(line int, values []string) error {
	var r record
	for role, at := range j.at {
		if at != absent {
			r[role], j.seen[role] = jsonValue(values[at]).cell(j.heading.names[at]), true
		}
	}
	if !r[inputRole].present() {
		return &lineError{line, j.noInput()}
	}
	return j.table.add(line, &r)
}

func (j *jsonTable) noInput() error {
	return fmt.Errorf("the row has no %s; give the number of input tokens, since text is not tokenized", quote(j.found.format.columns[inputRole]))
}
