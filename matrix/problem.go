package matrix

import (
	"fmt"
	"strings"
)

// Problem is something wrong, or doubtful, at one place in a text matrix.
type Problem struct {
	// Line and Column count from 1. A problem with the whole text is at 1:1.
	Line, Column int
	// Code names the kind of problem, such as "bad-size". Codes are stable.
	Code string
	// Message gives the cause and what to do about it.
	Message string
}

// ParseError is the error of a text that is not a matrix.
type ParseError struct {
	// Problems is in the order of the text.
	Problems []Problem
}

// Error lists the problems, one a line, as "line:column: message".
func (e *ParseError) Error() string {
	lines := make([]string, len(e.Problems))
	for i, p := range e.Problems {
		lines[i] = fmt.Sprintf("%d:%d: %s", p.Line, p.Column, p.Message)
	}
	return strings.Join(lines, "\n")
}
