package filekind

import (
	"regexp"
	"strings"
)

var wordOrDate = regexp.MustCompile(`^[\s"]*(\pL|\d{4}[-/]\d\d?[-/])`)

// isRecords reports whether lines are a header of words over rows that no few
// mistakes could have made of a matrix with labels.
func isRecords(lines []string, whole bool) bool {
	if len(lines) < 2 || strings.ContainsAny(lines[0], "{:") || !strings.ContainsAny(lines[0], ",;\t") {
		return false
	}
	separator := lines[0][strings.IndexAny(lines[0], ",;\t"):][:1]
	header, rows := strings.Split(lines[0], separator), lines[1:]
	// The first column may hold a matrix's labels, and have no title.
	textCells := make([]int, len(header))
	for _, title := range header[1:] {
		if !wordOrDate.MatchString(title) {
			return false
		}
	}
	for i, row := range rows {
		cells := strings.Split(row, separator)
		if cutShort := !whole && i == len(rows)-1; len(cells) != len(header) && !cutShort {
			return false
		}
		for column := 1; column < min(len(cells), len(header)); column++ {
			if wordOrDate.MatchString(cells[column]) {
				textCells[column]++
			}
		}
	}
	for _, count := range textCells {
		if count > 1 && count >= len(rows)-1 {
			return true
		}
	}
	return len(rows) > 2*len(header) || whole && 2*len(rows) < len(header)-1
}
