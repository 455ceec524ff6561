package patterns

import (
	"fmt"
	"strings"
)

// Severity says whether a finding keeps a workload from running.
type Severity string

// The severities: an Error refuses the workload, a Warning does not.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Finding is one problem at one place in a config or a matrix file.
type Finding struct {
	Severity Severity `json:"severity"`
	// Code names the kind of problem, such as "unknown-key". Codes are stable.
	Code string `json:"code"`
	File string `json:"file"`
	// Line and Column count from 1. A problem with a whole file is at 1:1.
	Line   int `json:"line"`
	Column int `json:"column"`
	// Message gives the cause and what to do about it.
	Message string `json:"message"`
}

// String formats the finding as "file:line:column: severity code: message".
func (f Finding) String() string {
	return fmt.Sprintf("%s:%d:%d: %s %s: %s", f.File, f.Line, f.Column, f.Severity, f.Code, f.Message)
}

// LoadError is the error of a workload that cannot be loaded.
type LoadError struct {
	// Findings holds every finding of severity Error.
	Findings []Finding
}

// Error lists the findings, one a line.
func (e *LoadError) Error() string {
	lines := make([]string, len(e.Findings))
	for i, f := range e.Findings {
		lines[i] = f.String()
	}
	return strings.Join(lines, "\n")
}
