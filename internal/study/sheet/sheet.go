// Package sheet shows what several runs found: a conclusion, tables and curves,
// as text or as a web page. Its callers decide what to say.
package sheet

// A Sheet is one result, ready to be shown. All its strings are plain text.
type Sheet struct {
	Title string
	// Predicted marks figures that a model gave.
	Predicted bool
	Tone      Tone
	// Conclusion is whole sentences. The first is the headline.
	Conclusion []string
	Tables     []Table
	// Charts appear on the page only, so the tables must hold their figures too.
	Charts []Chart
	Notes  []string
}

// A Tone colours the conclusion.
type Tone string

// The tones.
const (
	Neutral  Tone = ""
	Good     Tone = "good"
	Doubtful Tone = "doubtful"
	Bad      Tone = "bad"
)

// A Table has a cell in each row for each column.
type Table struct {
	Title   string
	Columns []Column
	Rows    [][]string
	Note    string
}

// A Column of figures is aligned to the right, and one of text to the left.
type Column struct {
	Title string
	Text  bool
}

// A Chart draws curves over common axes.
type Chart struct {
	Title  string
	X, Y   Axis
	Series []Series
	Guides []Guide
	Note   string
}

// An Axis is linear from zero, unless it is logarithmic or has categories.
type Axis struct {
	Label string
	// Log needs values above zero.
	Log bool
	// Categories names the positions 0, 1, 2 and so on. On the Y axis they run
	// downwards, as the rows of a table do, and have room for long names.
	Categories []string
	// Format writes a value with its unit. Without it, a value is a bare number.
	Format func(float64) string
}

// A Series is one curve, in order of X.
type Series struct {
	Name   string
	Points []Point
	// Unjoined draws the points with no line between them, and Unmarked the line alone.
	Unjoined, Unmarked bool
}

// A Point has an error bar from Low to High, unless both are zero.
type Point struct{ X, Y, Low, High float64 }

// A Guide is a labelled line across a chart, such as an objective.
type Guide struct {
	Label string
	// Vertical puts the line at X = At, and not at Y = At.
	Vertical bool
	At       float64
}
