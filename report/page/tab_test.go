package page

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/ctperf/ctperf/internal/testenv/browser"
	"github.com/ctperf/ctperf/report"
)

var (
	startBrowser = browser.Start
	systemTheme  = browser.SystemTheme
	query        = browser.Query
)

// A tab shows the page of a run, and works its controls.
type tab struct{ browser.Tab }

func openTab(in context.Context, t *testing.T, r *report.Report) tab {
	t.Helper()
	page := tab{browser.Open(in, t, render(t, r))}
	page.await(`!document.querySelector("#pending").textContent.includes("JavaScript") || document.querySelector("#pending").hidden`)
	return page
}

func evaluate[T any](p tab, script string) T { p.Helper(); return browser.Evaluate[T](p.Tab, script) }

func (p tab) do(actions ...chromedp.Action)           { p.Helper(); p.Do(actions...) }
func (p tab) await(condition string)                  { p.Helper(); p.Await(condition) }
func (p tab) text(selector string) string             { p.Helper(); return p.Text(selector) }
func (p tab) shows(selector string, wanted ...string) { p.Helper(); p.Shows(selector, wanted...) }
func (p tab) screenshot(name string)                  { p.Helper(); p.Screenshot(name) }

// at gives the point that lies some shares across and down an element.
func (p tab) at(selector string, across, down float64) (x, y float64) {
	p.Helper()
	box := evaluate[struct{ X, Y, Width, Height float64 }](p,
		fmt.Sprintf("%[1]s.scrollIntoView({block: 'nearest'}), %[1]s.getBoundingClientRect().toJSON()", query(selector)))
	return box.X + across*box.Width, box.Y + down*box.Height
}

func (p tab) click(selector string) {
	p.Helper()
	p.do(chromedp.MouseClickXY(p.at(selector, 0.5, 0.5)))
}

func (p tab) hover(selector string, across, down float64) {
	p.Helper()
	x, y := p.at(selector, across, down)
	p.do(chromedp.MouseEvent(input.MouseMoved, x, y))
}

func (p tab) drag(selector string, fromAcross, fromDown, toAcross, toDown float64) {
	p.Helper()
	fromX, fromY := p.at(selector, fromAcross, fromDown)
	toX, toY := p.at(selector, toAcross, toDown)
	left := []chromedp.MouseOption{chromedp.ButtonLeft, chromedp.ClickCount(1)}
	p.do(chromedp.MouseEvent(input.MousePressed, fromX, fromY, left...), chromedp.MouseEvent(input.MouseReleased, toX, toY, left...))
}

func (p tab) press(selector string, keys ...string) {
	p.Helper()
	p.do(chromedp.Evaluate(query(selector)+".focus()", nil), chromedp.KeyEvent(strings.Join(keys, "")))
}

func (p tab) pixel(canvas string, across, down float64) [4]int {
	p.Helper()
	return evaluate[[4]int](p, fmt.Sprintf("[...%[1]s.getContext('2d').getImageData(%[1]s.width * %[2]v, %[1]s.height * %[3]v, 1, 1).data]", query(canvas), across, down))
}
