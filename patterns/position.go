package patterns

// Position is a place in a file. Line and Column count from 1.
type Position struct {
	File         string
	Line, Column int
}

type origin struct{ at place }

// Position returns where a pattern is written. Pattern -1 gives the start of the config.
func (w *Workload) Position(pattern int) Position {
	switch {
	case pattern == -1 && len(w.Files) > 0:
		return Position{w.Files[0], 1, 1}
	case pattern < 0 || pattern >= len(w.origins):
		return Position{}
	}
	at := w.origins[pattern].at
	return Position{at.file, at.line, at.column}
}

// FlowPosition returns where a flow is written, or else where its pattern is.
func (w *Workload) FlowPosition(pattern, _, _ int) Position { return w.Position(pattern) }
