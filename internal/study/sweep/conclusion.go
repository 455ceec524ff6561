package sweep

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/study/sheet"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// mostListed is how many names or findings a conclusion spells out. The table has all.
const mostListed = 6

func (r *Result) conclusion() (sentences []string, tone sheet.Tone) {
	if r.Error != "" {
		return []string{"The sweep ended early, so no point is ranked: " + r.Error + "."}, sheet.Doubtful
	}
	if sentences = slices.Concat(r.ranking(), r.alongLoad()); r.Best != nil {
		tone = sheet.Good
	}
	var failures []string
	for _, p := range r.Points {
		if p.Status != report.StatusOK {
			failures = append(failures, fmt.Sprintf("%s is %s: %s.", p.Label(), p.Status, strings.TrimSuffix(p.Error, ".")))
		}
	}
	if len(failures) > 0 {
		headline := fmt.Sprintf("%d of %s did not pass.", len(failures), text.Count(len(r.Points), "point"))
		return slices.Concat([]string{headline}, sentences, atMost(failures)), sheet.Bad
	}
	if len(sentences) == 0 {
		sentences = []string{"All points passed. No two have the same load, so none is ranked."}
	}
	return sentences, tone
}

func atMost(sentences []string) []string {
	if more := len(sentences) - mostListed; more > 1 {
		return append(sentences[:mostListed:mostListed], fmt.Sprintf("The table has %d more.", more))
	}
	return sentences
}

// choice names what sets a point apart from others with its load.
func (r *Result) choice(point int) string {
	p := r.Points[point]
	return r.distinguishing(p, func(k key) bool { return !k.load })
}

// distinguishing leaves out the config and the settings that all points share.
func (r *Result) distinguishing(p Point, keep func(key) bool) string {
	var c Case
	if r.severalConfigs() {
		c.Path = p.Config
	}
	for i, s := range p.Settings {
		if keep(s.key()) && len(r.values(i)) > 1 {
			c.Settings = append(c.Settings, s)
		}
	}
	return c.Label()
}

func (r *Result) severalConfigs() bool {
	return slices.ContainsFunc(r.Points, func(p Point) bool { return p.Config != r.Points[0].Config })
}

// values returns the settings that an axis has, in the order given.
func (r *Result) values(axis int) (settings []Setting) {
	for _, p := range r.Points {
		if !slices.Contains(settings, p.Settings[axis]) {
			settings = append(settings, p.Settings[axis])
		}
	}
	return settings
}

func (r *Result) figureName() string { return string(r.RankBy) + " " + r.timeName() }

// ranking has a sentence for each run of loads with the same outcome.
func (r *Result) ranking() (sentences []string) {
	loads := r.loads()
	if len(loads) == len(r.Points) {
		return nil
	} else if !r.Predicted && r.Rounds < FewestRounds {
		return []string{fmt.Sprintf("No point is ranked: that takes %d rounds or more.", FewestRounds)}
	}
	var outcomes []string
	at := make(map[string][]string)
	for _, points := range loads {
		ordered := r.byFigure(points)
		if len(ordered) < 2 {
			continue
		}
		outcome := r.outcome(ordered, len(loads) == 1)
		if at[outcome] == nil {
			outcomes = append(outcomes, outcome)
		}
		at[outcome] = append(at[outcome], r.Points[points[0]].load().String())
	}
	for _, outcome := range outcomes {
		switch where := at[outcome]; {
		case len(loads) == 1:
			sentences = append(sentences, outcome+".")
		case len(where) == len(loads):
			sentences = append(sentences, outcome+" at every load.")
		default:
			sentences = append(sentences, outcome+" at "+list(where)+".")
		}
	}
	return atMost(sentences)
}

func (r *Result) outcome(ordered []int, withFigures bool) string {
	leader, next := ordered[0], ordered[1]
	if r.Points[leader].Standing == Best {
		outcome := r.choice(leader) + " is best"
		if withFigures {
			outcome += fmt.Sprintf(": its %s is %s, against %s for the next, %s", r.figureName(), text.Milliseconds(r.figure(leader)), text.Milliseconds(r.figure(next)), r.choice(next))
		}
		return outcome
	}
	var tied []string
	for _, i := range slices.Sorted(slices.Values(ordered)) {
		if i == leader || r.Points[i].Standing == Tied {
			tied = append(tied, r.choice(i))
		}
	}
	if withFigures {
		return fmt.Sprintf("No point is clearly ahead in %s: %s are tied", r.figureName(), list(tied))
	}
	return list(tied) + " are tied"
}

func list(names []string) string {
	if more := len(names) - mostListed; more > 1 {
		names = append(names[:mostListed:mostListed], fmt.Sprintf("%d more", more))
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return names[0]
}

// curves returns the points that have figures along an axis, for each combination of all else.
func (r *Result) curves(axis int) (curves []curve) {
	name := func(p Point) string {
		return r.distinguishing(p, func(k key) bool { return k.name != p.Settings[axis].Key })
	}
	for _, points := range r.groupBy(name) {
		c := curve{name(r.Points[points[0]]), slices.DeleteFunc(points, func(i int) bool { return r.Points[i].Summary == nil })}
		slices.SortStableFunc(c.points, func(a, b int) int { return byNumber(r.Points[a].Settings[axis], r.Points[b].Settings[axis]) })
		if len(c.points) > 0 {
			curves = append(curves, c)
		}
	}
	return curves
}

type curve struct {
	name   string
	points []int
}

// alongLoad says where each curve over sizes levels off, and where each over rates turns up.
func (r *Result) alongLoad() (sentences []string) {
	for axis, s := range r.Points[0].Settings {
		describe := r.knee
		if s.Key == Size {
			describe = r.peak
		} else if s.Key != rate {
			continue
		}
		for _, c := range r.curves(axis) {
			if len(c.points) < 2 {
				continue
			}
			opening := "The "
			if c.name != "" {
				opening = "With " + c.name + ", the "
			}
			sentences = append(sentences, opening+describe(c.points, axis)+".")
		}
	}
	return atMost(sentences)
}

func (r *Result) peak(points []int, axis int) string {
	bandwidth := func(i int) float64 { return *cmp.Or(r.Points[i].BandwidthGBps, new(0.0)) }
	peak := bandwidth(slices.MaxFunc(points, func(a, b int) int { return cmp.Compare(bandwidth(a), bandwidth(b)) }))
	near := points[slices.IndexFunc(points, func(i int) bool { return bandwidth(i) >= 0.9*peak })]
	return fmt.Sprintf("bandwidth reaches %s GB/s (%s Gbit/s); the first size with 90%% of that is %s",
		text.Number(peak), text.Number(8*peak), r.Points[near].Settings[axis].value())
}

// knee finds the rate from which the time stays above twice that at the lowest.
func (r *Result) knee(points []int, axis int) string {
	at := func(i int) string { return r.Points[points[i]].Settings[axis].value() }
	lightest, knee := r.figure(points[0]), len(points)
	for knee > 1 && r.figure(points[knee-1]) > 2*lightest {
		knee--
	}
	if knee == len(points) {
		return fmt.Sprintf("curve has no knee from %s to %s requests/s: the %s goes from %s to %s",
			at(0), at(knee-1), r.figureName(), text.Milliseconds(lightest), text.Milliseconds(r.figure(points[knee-1])))
	}
	return fmt.Sprintf("knee is between %s and %s requests/s, where the %s rises from %s to %s",
		at(knee-1), at(knee), r.figureName(), text.Milliseconds(r.figure(points[knee-1])), text.Milliseconds(r.figure(points[knee])))
}
