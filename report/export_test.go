package report

// Normalized is what WriteJSON makes of a report before encoding it.
func Normalized(r *Report) *Report {
	c := r.withoutLongLists()
	for i := range r.Patterns {
		c.Patterns = append(c.Patterns, *r.Patterns[i].normalized(false))
	}
	c.IterationsResults, c.Metadata.Iterations = orEmpty(r.IterationsResults), orEmpty(r.Metadata.Iterations)
	return c
}

// OwnTimeline serves the timeline that a report holds.
func OwnTimeline(r *Report) Timeline { return ownTimeline{r} }
