package sheet

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/text"
)

// A plot is a chart laid out in percentages, so that it stretches to any width
// while its text keeps its size.
type plot struct {
	Chart
	// Height is in pixels.
	Height         int
	XTicks, YTicks []tick
	// Slanted is for long names along X, and Rows for names along Y.
	Slanted, Rows bool
	// SlantRoom is the pixels that slanted names need beyond those of a level one.
	SlantRoom int
	// Tall repeats the X axis at the top, since the bottom is off the screen.
	Tall   bool
	Curves []curve
	Rules  []rule
	// Omitted says how many points the axes have no place for.
	Omitted string

	x, y scale
}

// A percent is a position from the left or from the top.
type percent float64

func (p percent) String() string { return fmt.Sprintf("%.2f%%", 100*float64(p)) }

type tick struct {
	At           percent
	Short, Label string
	// Minor ticks lose their labels on a narrow screen.
	Minor bool
}

type segment struct{ X1, Y1, X2, Y2 percent }

type curve struct {
	Name, Class, Shape string
	Lines, Bars        []segment
	Marks              []mark
}

type mark struct {
	X, Y percent
	Tip  string
}

// A rule is a guide, with the place of its label.
type rule struct {
	segment
	Label, Anchor string
	X, Y          percent
	DX, DY        int
}

// shapes tell curves apart without colour. With the style sheet's colours they give 40 pairs.
var shapes = []string{
	"M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0", "M-3.5-3.5h7v7h-7z", "M0-5l4.5 8h-9z", "M0-5l5 5-5 5-5-5z", "M0 5l4.5-8h-9z",
}

const (
	colours = 8
	dashes  = 3
)

func newPlot(chart Chart) plot {
	const usualHeight, rowHeight = 260, 40
	p := plot{Chart: chart, Height: usualHeight, Rows: chart.Y.hasCategories()}
	if p.Rows {
		p.Height = rowHeight * len(chart.Y.Categories)
		p.Tall = p.Height > 2*usualHeight
	}
	p.dropUnplaceable()
	p.fitScales()
	p.tickX()
	p.tickY()
	for i := range p.Series {
		p.Curves = append(p.Curves, p.curve(i))
	}
	for i, guide := range p.Guides {
		p.Rules = append(p.Rules, p.rule(i, guide))
	}
	return p
}

func (p *plot) dropUnplaceable() {
	omitted := 0
	p.Series = slices.Clone(p.Series)
	for i, series := range p.Series {
		p.Series[i].Points = slices.DeleteFunc(slices.Clone(series.Points), func(at Point) bool { return !p.X.holds(at.X) || !p.Y.holds(at.Y) })
		omitted += len(series.Points) - len(p.Series[i].Points)
	}
	guides := len(p.Guides)
	p.Guides = slices.DeleteFunc(slices.Clone(p.Guides), func(g Guide) bool {
		return g.Vertical && !p.X.holds(g.At) || !g.Vertical && !p.Y.holds(g.At)
	})
	if omitted += guides - len(p.Guides); omitted > 0 {
		p.Omitted = "These axes have no place for " + text.Count(omitted, "value") + "."
	}
}

func (at Point) hasBar() bool {
	return (at.Low != 0 || at.High != 0) && Axis{}.holds(at.Low) && Axis{}.holds(at.High)
}

func (p *plot) fitScales() {
	var xs, ys []float64
	// An error bar lies along the axis of the figures.
	figures, axis := &ys, p.Y
	if p.Rows {
		figures, axis = &xs, p.X
	}
	for _, series := range p.Series {
		for _, at := range series.Points {
			xs, ys = append(xs, at.X), append(ys, at.Y)
			for _, end := range []float64{at.Low, at.High} {
				if at.hasBar() && axis.holds(end) {
					*figures = append(*figures, end)
				}
			}
		}
	}
	// Sizes that double are best named as they were given.
	given := slices.Compact(slices.Sorted(slices.Values(xs)))
	for _, guide := range p.Guides {
		if guide.Vertical {
			xs = append(xs, guide.At)
		} else {
			ys = append(ys, guide.At)
		}
	}
	p.x, p.y = newScale(p.X, xs), newScale(p.Y, ys)
	if p.X.Log && !p.X.hasCategories() && !p.Rows && len(given) > 0 {
		p.x.ticks = given
	}
}

func (p *plot) across(x float64) percent { return percent(p.x.share(x)) }

func (p *plot) down(y float64) percent {
	if p.Rows {
		return percent(p.y.share(y))
	}
	return percent(1 - p.y.share(y))
}

func (p *plot) tickX() {
	// The least widths of a plot on a wide and on a narrow screen, and of a letter, in pixels.
	const wide, narrow, letter = 440.0, 220.0, 6.5
	// A slanted name takes slantedRoom across, and each of its letters slantedDrop downwards.
	const slantedRoom, slantedDrop, slantedLetters = 26.0, 5, 20
	widest := 0
	for _, v := range p.x.ticks {
		widest = max(widest, text.Width(p.X.name(v)))
	}
	room := letter * float64(widest+1)
	if p.X.hasCategories() && room*float64(len(p.x.ticks)) > narrow {
		p.Slanted, room = true, slantedRoom
	}
	shown := p.x.spaced(p.x.ticks, room/wide)
	major := p.x.spaced(shown, room/narrow)
	for _, v := range shown {
		label := p.X.name(v)
		t := tick{At: p.across(v), Short: label, Label: label, Minor: !slices.Contains(major, v)}
		if p.Slanted {
			t.Short = text.Shorten(label, slantedLetters)
			p.SlantRoom = max(p.SlantRoom, slantedDrop*(text.Width(t.Short)-1))
		}
		p.XTicks = append(p.XTicks, t)
	}
}

func (p *plot) tickY() {
	const lineHeight, rowLetters = 20.0, 48
	for _, v := range p.y.spaced(p.y.ticks, lineHeight/float64(p.Height)) {
		label := p.Y.name(v)
		p.YTicks = append(p.YTicks, tick{At: p.down(v), Short: text.Shorten(label, rowLetters), Label: label})
	}
}

func (p *plot) curve(i int) curve {
	series := p.Series[i]
	c := curve{Name: series.Name, Shape: shapes[i%len(shapes)], Class: fmt.Sprintf("colour%d dash%d", i%colours, i/colours%dashes)}
	// Within a category the series stand side by side, so that none hides another.
	aside := 0.0
	if p.X.hasCategories() && !p.Rows {
		aside = 0.4 * ((float64(i)+0.5)/float64(len(p.Series)) - 0.5)
	}
	for n, at := range series.Points {
		m := mark{p.across(at.X + aside), p.down(at.Y), p.tip(series.Name, at)}
		if n > 0 && !series.Unjoined {
			c.Lines = append(c.Lines, segment{c.Marks[n-1].X, c.Marks[n-1].Y, m.X, m.Y})
		}
		if at.hasBar() && p.Rows {
			c.Bars = append(c.Bars, segment{p.across(p.x.clamp(at.Low)), m.Y, p.across(p.x.clamp(at.High)), m.Y})
		} else if at.hasBar() {
			c.Bars = append(c.Bars, segment{m.X, p.down(p.y.clamp(at.Low)), m.X, p.down(p.y.clamp(at.High))})
		}
		c.Marks = append(c.Marks, m)
	}
	if series.Unmarked {
		c.Marks, c.Shape = nil, ""
	}
	return c
}

func (p *plot) tip(series string, at Point) string {
	where, figure, axis := p.X.name(at.X), at.Y, p.Y
	if p.Rows {
		where, figure, axis = p.Y.name(at.Y), at.X, p.X
	}
	tip := strings.TrimPrefix(text.Printable(series)+", "+where+": "+axis.name(figure), ", ")
	if at.hasBar() {
		tip += " (" + axis.name(at.Low) + " to " + axis.name(at.High) + ")"
	}
	return tip
}

// rule moves each label away from the one before, since guides often lie close together.
func (p *plot) rule(i int, guide Guide) rule {
	const gap, lineHeight, letters = 5, 14, 36
	r := rule{Label: text.Shorten(text.Printable(guide.Label), letters), Anchor: "start", DX: gap}
	if guide.Vertical {
		r.X, r.DY = p.across(guide.At), lineHeight*(1+i%4)
		r.segment = segment{r.X, 0, r.X, 1}
	} else {
		r.X, r.Y, r.DY = percent(i%2), p.down(guide.At), -gap
		r.segment = segment{0, r.Y, 1, r.Y}
	}
	if r.X > 0.5 {
		r.Anchor, r.DX = "end", -gap
	}
	return r
}
