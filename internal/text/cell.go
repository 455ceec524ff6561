package text

import (
	"regexp"
	"strconv"
)

// formulaStart also looks after a semicolon, since that is where spreadsheets
// in much of Europe begin a new cell.
var formulaStart = regexp.MustCompile(`(^|;)([\pZ"]*[-=+@＝＋－＠])`)

// Cell is text for a CSV file, which a spreadsheet will not take for a formula.
func Cell(value string) string {
	return formulaStart.ReplaceAllString(Printable(value), "$1'$2")
}

// NumberCell is a figure for a CSV file, with all its digits. It is empty for nil.
func NumberCell(value *float64) string {
	return Optional(value, func(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }, "")
}
