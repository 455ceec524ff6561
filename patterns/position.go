package patterns

import (
	"cmp"
	"os"
	"sync"

	"gopkg.in/yaml.v3"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/internal/input/yamldoc"
	"github.com/ctperf/ctperf/matrix"
)

// Position is a location in a file. Line and Column count from 1.
type Position struct {
	File         string
	Line, Column int
}

func startOf(file string) Position { return Position{file, 1, 1} }

// trafficForm is a way to write traffic. Its value is what messages call it.
type trafficForm string

const (
	inlineRows   trafficForm = "matrix"
	inlineFlows  trafficForm = "flows"
	matrixFile   trafficForm = "matrix_file"
	tpFile       trafficForm = "tp_file"
	patternsFile trafficForm = "patterns_file"
	wholeConfig  trafficForm = "config"
)

// origin is how and where a pattern is written. A Position is zero for a key
// that the pattern lacks.
type origin struct {
	at, trafficAt, startAt Position
	// storage is in the order of storageKeys.
	storage  *[2]storageOrigin
	budgetAt *Position
	form     trafficForm
	// file is the traffic's file as the config spells it, and path is where it was found.
	file, path string
}

// source is where a workload came from. The positions of flows would take more
// memory than the flows, so they are found by reading a file again.
type source struct {
	config, patternsFile string
	budgetAt             *Position
	// pooledBudgetsAt is by class. The summary's has none.
	pooledBudgetsAt map[string]Position
	origins         []origin

	parseConfig    sync.Once
	configDocument *document
}

// Position returns where the pattern with this index is written; index -1 gives
// the start of the config. It is zero for a workload that a program built.
func (w *Workload) Position(pattern int) Position {
	switch {
	case w.source == nil || pattern < -1 || pattern >= len(w.source.origins):
		return Position{}
	case pattern == -1:
		return startOf(w.source.config)
	}
	return w.source.origins[pattern].at
}

// BudgetPosition returns where a pattern's own budget is written, or with index
// -1 the workload's. If there is none, it returns what Position does.
func (w *Workload) BudgetPosition(pattern int) Position {
	at := w.Position(pattern)
	switch {
	case at == Position{}:
		return at
	case pattern == -1:
		return *cmp.Or(w.source.budgetAt, &at)
	}
	return *cmp.Or(w.source.origins[pattern].budgetAt, &at)
}

// FlowPosition returns where a pattern's cell from rank src to rank dst is
// written, or the pattern's Position if that cannot be found. It reads a file
// again, so it is for a few calls, not for every flow.
func (w *Workload) FlowPosition(pattern, src, dst int) Position {
	at := w.Position(pattern)
	if at == (Position{}) || pattern < 0 || src < 0 || dst < 0 {
		return at
	}
	switch o := w.source.origins[pattern]; o.form {
	case matrixFile, tpFile:
		reread(o.path, func(file *os.File) {
			if line, column, ok := o.locateInFile(file, src, dst); ok {
				at = Position{o.path, line, column}
			}
		})
	case inlineRows, inlineFlows:
		if n := o.locateInline(w.source.documentOf(o), src, dst); n != nil {
			at = Position{o.at.File, n.Line, n.Column}
		}
	}
	return at
}

// reread skips a pipe, which is spent and would block.
func reread(path string, read func(*os.File)) {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		new(findings).withFile(path, "file", Position{}, read)
	}
}

func (o origin) locateInFile(file *os.File, src, dst int) (line, column int, ok bool) {
	if o.form == tpFile {
		return matrix.Locate(newSections(&trafficFile{}, file), src, dst)
	}
	return matrix.Locate(file, src, dst)
}

// documentOf returns the config or the line that holds a pattern, or nil.
func (s *source) documentOf(o origin) (doc *document) {
	if o.at.File != s.patternsFile {
		s.parseConfig.Do(func() {
			reread(s.config, func(file *os.File) { s.configDocument = readDocument(s.config, file, &findings{}) })
		})
		return s.configDocument
	}
	reread(s.patternsFile, func(file *os.File) {
		for lines := newTextLines(s.patternsFile, file, &findings{}); doc == nil && lines.next(); {
			if lines.Number == o.at.Line {
				doc = newDocument(s.patternsFile, &findings{})
				doc.ParseJSON(string(lines.Text), lines.Number, maxLineValues)
			}
		}
	})
	return doc
}

func (o origin) locateInline(doc *document, src, dst int) *yaml.Node {
	if doc == nil || doc.Root == nil {
		return nil
	}
	// Calls may be concurrent, so each decodes with its own copy.
	own := *doc.Document
	own.Report = func(input.Position, string, string) {}
	d := newPatternDecoder(&document{Document: &own, findings: &findings{}})
	var items []*yaml.Node
	walk(d.Root, func(n *yaml.Node) {
		if items == nil && d.at(n) == o.trafficAt && (n.Kind == yaml.SequenceNode || n.Kind == yaml.AliasNode) {
			items = yamldoc.Target(n).Content
		}
	})
	if o.form == inlineRows {
		if src < len(items) && dst < len(yamldoc.Target(items[src]).Content) {
			return yamldoc.Target(items[src]).Content[dst]
		}
		return nil
	}
	for _, item := range items {
		if flow, ok := d.flow(item); ok && flow.Src == src && flow.Dst == dst {
			return item
		}
	}
	return nil
}
