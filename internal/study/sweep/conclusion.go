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
	doubt := r.doubt()
	if sentences = slices.Concat(r.effects(), r.ranking(), doubt, r.alongLoad()); r.Best != nil {
		tone = sheet.Good
	} else if doubt != nil {
		tone = sheet.Doubtful
	}
	var failures []string
	for _, p := range r.Points {
		if p.Status != report.StatusOK {
			failures = append(failures, fmt.Sprintf("%s did not pass: %s.", p.Label(), strings.TrimSuffix(p.Error, ".")))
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

// effects tells what is known of each key where several vary, and no one point wins.
func (r *Result) effects() (sentences []string) {
	if r.Best != nil || r.hasTooFewRounds() {
		return nil
	}
	for axis, s := range r.Points[0].Settings {
		if s.key().load || len(r.curves(axis)) <= len(r.loads()) {
			continue
		}
		if winner, found := r.alwaysAhead(axis); found {
			sentences = append(sentences, winner.String()+" is clearly ahead, whatever else varies.")
		}
	}
	return sentences
}

// doubt keeps a tie that comes from noise from being read as equality.
func (r *Result) doubt() []string {
	widest := 0.0
	for _, points := range r.loads() {
		ordered := r.byFigure(points)
		for _, i := range ordered {
			if r.Points[i].Ranking == Tied && r.figure(ordered[0]) > 0 {
				widest = max(widest, r.figure(i)/r.figure(ordered[0]))
			}
		}
	}
	if widest < 1.25 {
		return nil
	}
	return []string{"A tied point takes up to " + text.Ratio(widest) + " as long as the fastest, but the runs are too few or too noisy to prove it; raise --rounds, or give each rank a core."}
}

// lead is the range of the second point's figure over the first's, if each load has a best.
func (r *Result) lead(loads [][]int) string {
	var ratios []float64
	for _, points := range loads {
		ordered := r.byFigure(points)
		if r.Points[ordered[0]].Ranking != Best || r.figure(ordered[0]) == 0 {
			return ""
		}
		ratios = append(ratios, r.figure(ordered[1])/r.figure(ordered[0]))
	}
	ends := slices.Compact([]string{text.Ratio(slices.Min(ratios)), text.Ratio(slices.Max(ratios))})
	return fmt.Sprintf(": the %s of the next is %s as long", r.figureName(), strings.Join(ends, " to "))
}

func atMost(sentences []string) []string {
	if more := len(sentences) - mostListed; more > 1 {
		return append(sentences[:mostListed:mostListed], fmt.Sprintf("The table has %d more.", more))
	}
	return sentences
}

// choice names what sets a point apart from others with its load.
func (r *Result) choice(point int) string {
	return r.distinguishing(r.Points[point], isChoice)
}

func isChoice(k key) bool { return !k.load }

// distinguishing leaves out the config and the settings that all points share.
func (r *Result) distinguishing(p Point, keep func(key) bool) string {
	var c Case
	if r.severalConfigs() {
		c.Path = p.Config
	}
	for _, s := range p.Settings {
		if keep(s.key()) && slices.ContainsFunc(r.Points, func(other Point) bool { return !slices.Contains(other.Settings, s) }) {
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

// ranking has a sentence for each outcome, that of the most loads first.
func (r *Result) ranking() (sentences []string) {
	loads := r.loads()
	if len(loads) == len(r.Points) {
		return nil
	} else if r.hasTooFewRounds() {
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
		if len(ordered) < len(points) {
			outcome = "Of those that passed, " + strings.Replace(outcome, "No point", "no point", 1)
		}
		if at[outcome] == nil {
			outcomes = append(outcomes, outcome)
		}
		at[outcome] = append(at[outcome], r.Points[points[0]].load().String())
	}
	slices.SortStableFunc(outcomes, func(a, b string) int { return cmp.Compare(len(at[b]), len(at[a])) })
	for _, outcome := range outcomes {
		where := at[outcome]
		if strings.HasPrefix(outcome, "the ") || strings.HasPrefix(outcome, "all ") {
			outcome = strings.ToUpper(outcome[:1]) + outcome[1:]
		}
		switch {
		case len(loads) == 1:
			sentences = append(sentences, outcome+".")
		case len(where) == len(loads):
			sentences = append(sentences, outcome+" at every load"+r.lead(loads)+".")
		default:
			sentences = append(sentences, outcome+" at "+list(where)+".")
		}
	}
	return atMost(sentences)
}

func (r *Result) outcome(ordered []int, withFigures bool) string {
	leader, next := ordered[0], ordered[1]
	if r.Points[leader].Ranking == Best {
		outcome := r.choice(leader) + " is best"
		if withFigures {
			outcome += fmt.Sprintf(": its %s is %s, against %s for the next, %s", r.figureName(), text.Milliseconds(r.figure(leader)), text.Milliseconds(r.figure(next)), r.choice(next))
		}
		return outcome
	}
	if withFigures {
		return fmt.Sprintf("No point is clearly ahead in %s: %s are tied", r.figureName(), r.tied(ordered))
	}
	return r.tied(ordered) + " are tied for best"
}

// tied names those points one by one, unless what they have in common names just them.
func (r *Result) tied(ordered []int) string {
	tied := slices.DeleteFunc(slices.Sorted(slices.Values(ordered)), func(i int) bool { return i != ordered[0] && r.Points[i].Ranking != Tied })
	common := r.Points[tied[0]]
	var names []string
	for _, i := range tied {
		names = append(names, r.choice(i))
		common.Settings = slices.DeleteFunc(slices.Clone(common.Settings), func(s Setting) bool { return !slices.Contains(r.Points[i].Settings, s) })
		if r.Points[i].Config != common.Config {
			common.Config = ""
		}
	}
	lacks := func(i int) bool {
		p := r.Points[i]
		return common.Config != "" && p.Config != common.Config || slices.ContainsFunc(common.Settings, func(s Setting) bool { return !slices.Contains(p.Settings, s) })
	}
	switch {
	case len(tied) == len(ordered) && len(tied) > 2:
		return fmt.Sprintf("all %d points", len(tied))
	case len(tied) < len(ordered) && len(slices.DeleteFunc(slices.Clone(ordered), lacks)) == len(tied):
		return fmt.Sprintf("the %d points with %s", len(tied), r.distinguishing(common, isChoice))
	}
	return list(names)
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
