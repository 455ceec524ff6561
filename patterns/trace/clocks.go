package trace

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// A clock reads the timestamps of a trace.
type clock interface {
	read(value string, at place) (time.Duration, error)
	// ambiguity returns what only the whole column could have settled, and did not.
	ambiguity(column string) error
}

// elapsedClock reads numbers. Where commas do not separate the cells, either mark
// may be the decimal one, so 1,234 needs a value such as 0,5 to settle it.
type elapsedClock struct {
	unit         time.Duration
	decimalComma bool

	mark          byte
	markLine      int
	markValue     string
	markIsDecimal bool
}

func (c *elapsedClock) read(value string, at place) (time.Duration, error) {
	i := strings.IndexAny(value, ".,")
	if !c.decimalComma || i < 0 {
		return parseElapsed(value, c.unit)
	}
	if c.mark == 0 {
		c.mark, c.markLine, c.markValue = value[i], at.line, value
	}
	if value[i] != c.mark {
		return 0, fmt.Errorf("line %d has %s; use one decimal mark, and none for thousands", c.markLine, quote(c.markValue))
	}
	c.markIsDecimal = c.markIsDecimal || !oneGroup.MatchString(value)
	return parseElapsed(strings.Replace(value, ",", ".", 1), c.unit)
}

func (c *elapsedClock) ambiguity(column string) error {
	if c.mark == 0 || c.markIsDecimal {
		return nil
	}
	cause := errors.New("the mark may be a decimal one or separate thousands; remove it, or write a fourth decimal")
	return &lineError{c.markLine, badValue(column, c.markValue, cause)}
}

// dateClock reads dates that start with the year. The others are ambiguous.
type dateClock struct {
	// anyTable is set where no format says that the column holds dates.
	anyTable bool

	first  place
	zoned  bool
	layout dateLayout // the last that fitted
}

type dateLayout struct {
	text  string
	zoned bool
}

var (
	dateLayouts = allDateLayouts()
	yearLast    = regexp.MustCompile(`^\d{1,2}[/.-]\d{1,2}[/.-]\d{2,4}\b`)
)

func allDateLayouts() (layouts []dateLayout) {
	for _, date := range []string{"2006-1-2 ", "2006-1-2T", "2006/1/2 "} {
		for _, zone := range []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " UTC"} {
			layouts = append(layouts, dateLayout{date + "15:04:05" + zone, zone != ""})
		}
	}
	return layouts
}

func (c *dateClock) read(value string, at place) (time.Duration, error) {
	date, err := c.parse(value)
	if err != nil {
		return 0, err
	}
	if c.first.line == 0 {
		c.first, c.zoned = at, c.layout.zoned
	}
	switch {
	case c.layout.zoned != c.zoned:
		return 0, fmt.Errorf("of this line and %v only one has a time zone; give every date one, or none", c.first)
	case date.Unix() < 0 || date.Year() > 2261:
		return 0, errors.New("the year must be from 1970 to 2261")
	}
	return time.Duration(date.UnixNano()), nil
}

func (c *dateClock) parse(value string) (time.Time, error) {
	if date, err := time.Parse(c.layout.text, value); err == nil {
		return date, nil
	}
	if c.anyTable && c.first.line == 0 && decimal.MatchString(strings.Replace(value, ",", ".", 1)) {
		return time.Time{}, errors.New("the unit of this time is not known; give --trace-time-unit s, ms, us or ns")
	}
	cause := "expected a date and a time with seconds"
	for _, layout := range dateLayouts {
		date, err := time.Parse(layout.text, value)
		if err == nil {
			c.layout = layout
			return date, nil
		}
		if failed, ok := errors.AsType[*time.ParseError](err); ok && strings.HasSuffix(failed.Message, "out of range") {
			cause = strings.TrimPrefix(failed.Message, ": ")
		}
	}
	if yearLast.MatchString(value) {
		cause = "the order of day and month is not known unless the year comes first"
	}
	return time.Time{}, fmt.Errorf("%s; write it as 2023-11-16 18:15:46.68", cause)
}

func (*dateClock) ambiguity(string) error { return nil }
