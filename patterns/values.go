package patterns

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"gopkg.in/yaml.v3"
)

var (
	wholeNumber   = regexp.MustCompile(`^[-+]?\d(_?\d)*$`)
	decimalNumber = regexp.MustCompile(`^[-+]?(\d(_?\d)*\.?\d*|\.\d+)([eE][-+]?\d+)?$`)
	// YAML 1.1 reads 010 as eight, and YAML 1.2 as ten.
	leadingZero = regexp.MustCompile(`^[-+]?0[\d_]+$`)
)

// decodeScalar parses the text of a field's value into *into and reports
// whether it could. Quoting a value makes no difference.
func decodeScalar[T any](d *document, f field, into *T, parse func(key, text string) (T, error)) bool {
	n := d.expect(f.value, yaml.ScalarNode, f.name, "a single value")
	if n == nil {
		return false
	}
	value, err := parse(f.name, n.Value)
	if err != nil {
		d.errorf(d.at(f.value), "bad-value", "%v", err)
		return false
	}
	*into = value
	return true
}

// keyed adapts a parser whose errors do not name the key.
func keyed[T any](parse func(text string) (T, error)) func(key, text string) (T, error) {
	return func(key, text string) (T, error) {
		value, err := parse(text)
		if err != nil {
			err = fmt.Errorf("%s: %w", key, err)
		}
		return value, err
	}
}

func (r countRange) parse(key, text string) (int, error) {
	if leadingZero.MatchString(text) {
		return 0, maybeOctal(key, text)
	}
	n, err := strconv.Atoi(strings.ReplaceAll(text, "_", ""))
	if err != nil || !wholeNumber.MatchString(text) {
		return 0, fmt.Errorf("%s must be a whole number from %d to %d, not %.64q", key, r.least, r.most, text)
	}
	return n, r.check(key, n)
}

func parseSeconds(key, text string) (time.Duration, error) {
	if leadingZero.MatchString(text) {
		return 0, maybeOctal(key, text)
	}
	seconds, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	if err != nil || !decimalNumber.MatchString(text) {
		return 0, fmt.Errorf("%s must be a number of seconds, like 0.25, not %.64q", key, text)
	}
	return fromSeconds(seconds), checkSeconds(key, seconds)
}

func maybeOctal(key, text string) error {
	return fmt.Errorf("%s is %.64q, which some YAML readers take for octal; drop the leading zero", key, text)
}

// parseLabel reads a pattern's name or a file's, both of which end up in tables.
func parseLabel(key, text string) (string, error) {
	if strings.TrimSpace(text) == "" || strings.ContainsFunc(text, unicode.IsControl) {
		return "", fmt.Errorf("%s must be one line of printable text, not %.64q", key, text)
	}
	return text, nil
}
