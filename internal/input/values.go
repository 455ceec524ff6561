package input

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// 010 is 8 to Python's YAML, and 1.000 is a thousand to half the world.
var ambiguousNumber = regexp.MustCompile(`^\+?(0[\d_]+|\d{1,3}\.\d{3})$`)

// ParseCount takes a whole number above zero: 1000, 1_000, 1000.0 or 1e3.
func ParseCount(text string) (int, error) {
	if ambiguousNumber.MatchString(text) {
		return 0, errors.New("ambiguous; write plain digits, with no leading zero or separator")
	}
	value, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	if err != nil || value < 1 || value > math.MaxInt32 || value != math.Trunc(value) {
		return 0, fmt.Errorf("not a whole number from 1 to %d", math.MaxInt32)
	}
	return int(value), nil
}

// A ChoiceError says that a text is none of some names.
type ChoiceError struct{ Names []string }

func (e *ChoiceError) Error() string { return "not one of " + strings.Join(e.Names, ", ") }

// OneOf makes a parser that takes one of some names in any letter case, and
// returns it as it is spelled here. Its error is a ChoiceError.
func OneOf[T ~string](names ...T) func(string) (T, error) {
	return func(text string) (T, error) {
		var listed []string
		for _, name := range names {
			if strings.EqualFold(text, string(name)) {
				return name, nil
			}
			listed = append(listed, string(name))
		}
		return "", &ChoiceError{listed}
	}
}

// ParseBool takes the spellings of Python's YAML and command lines.
func ParseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "t", "yes", "y", "on", "1":
		return true, nil
	case "false", "f", "no", "n", "off", "0":
		return false, nil
	}
	return false, errors.New("neither true nor false")
}
