package sheet

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/internal/text/webpage"
)

var (
	//go:embed sheet.html
	markup string
	//go:embed sheet.css
	ownStyle string

	layout = template.Must(template.New("sheet").Funcs(template.FuncMap{"printable": text.Printable}).Parse(markup))
)

// A document is what sheet.html is filled with.
type document struct {
	*Sheet
	Policy, Headline, Colour, PredictedNotice string
	Style                                     template.CSS
	Reasons                                   []string
	Plots                                     []plot
}

// WriteHTML writes one file, which needs no network and runs no script.
func (s *Sheet) WriteHTML(w io.Writer) error {
	style := webpage.Style(ownStyle)
	page := document{Sheet: s, Policy: webpage.Policy(style, ""), Style: template.CSS(style),
		Colour: s.colour(), PredictedNotice: predictedNotice}
	if len(s.Conclusion) > 0 {
		page.Headline, page.Reasons = s.Conclusion[0], s.Conclusion[1:]
	}
	for _, chart := range s.Charts {
		page.Plots = append(page.Plots, newPlot(chart))
	}
	if err := layout.Execute(w, page); err != nil {
		return fmt.Errorf("writing the page: %w", err)
	}
	return nil
}

// colour never lets a prediction look like a measurement that passed.
func (s *Sheet) colour() string {
	switch {
	case s.Predicted && s.Tone != Bad:
		return "modelled"
	case s.Tone == Neutral:
		return "neutral"
	}
	return string(s.Tone)
}
