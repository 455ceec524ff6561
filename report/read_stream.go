package report

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// lenient accepts what encoding/json does.
var lenient = jsonv2.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

var itemOptions = jsonv2.JoinOptions(lenient, jsonv2.WithUnmarshalers(jsonv2.UnmarshalFromFunc(sizeSamples)))

// sizeSamples gives a list its final size before it is decoded. Growing it would take twice the memory.
func sizeSamples(d *jsontext.Decoder, samples *[]float64) error {
	if list, _, closed := bytes.Cut(d.UnreadBuffer(), []byte("]")); closed {
		*samples = make([]float64, 0, bytes.Count(list, []byte(","))+1)
	}
	return jsonv2.SkipFunc
}

// A documentReader decodes a report's long lists an item at a time, so that their
// text is never in memory. encoding/json cannot, and takes several times as long.
type documentReader struct {
	*jsontext.Decoder
	withTimeline bool

	patterns []Pattern
	results  [][]KVBenchResult
	times    []KVBenchIteration
	// mistyped is about the first item that did not fit its type.
	mistyped error
}

func newDocumentReader(r io.Reader, withTimeline bool) *documentReader {
	return &documentReader{Decoder: jsontext.NewDecoder(r, lenient), withTimeline: withTimeline}
}

// read returns the document with its long lists empty.
func (d *documentReader) read() ([]byte, error) {
	rest, err := d.readObject(func(name string) ([]byte, error) {
		switch name {
		case "patterns":
			return d.readList(d.readPattern)
		case "iterations_results":
			return d.readList(d.readResults)
		case "metadata":
			return d.readObject(func(name string) ([]byte, error) {
				if name == "iters" {
					return d.readList(d.readTimes)
				}
				return d.ReadValue()
			})
		}
		return d.ReadValue()
	})
	if err != nil {
		return nil, describeDecodeError(err)
	}
	rest, end := slices.Clone(rest), d.InputOffset()
	if _, err := d.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("not a ctperf report: more text after top-level value, from byte %d", end)
	}
	return rest, nil
}

func (d *documentReader) fill(r *Report) {
	if len(d.patterns) > 0 {
		r.Patterns = d.patterns
	}
	if len(d.results) > 0 {
		r.IterationsResults = d.results
	}
	if len(d.times) > 0 {
		r.Metadata.Iterations = d.times
	}
}

// readObject returns an object with the values that readField gives, or another value as it is.
func (d *documentReader) readObject(readField func(name string) ([]byte, error)) ([]byte, error) {
	if d.PeekKind() != '{' {
		return d.ReadValue()
	}
	object := []byte{'{'}
	err := d.readEach('}', func() error {
		token, err := d.ReadToken()
		if err != nil {
			return err
		}
		name := token.String()
		if len(object) > 1 {
			object = append(object, ',')
		}
		// Its only error is for bytes that are not UTF-8, which it replaces.
		object, _ = jsontext.AppendQuote(object, name)
		value, err := readField(name)
		object = append(append(object, ':'), value...)
		return err
	})
	return append(object, '}'), err
}

// readList returns an empty list in place of one that it has read, or another value as it is.
func (d *documentReader) readList(readItem func() error) ([]byte, error) {
	if d.PeekKind() != '[' {
		return d.ReadValue()
	}
	return []byte("[]"), d.readEach(']', readItem)
}

func (d *documentReader) readEach(closing jsontext.Kind, read func() error) error {
	_, err := d.ReadToken()
	for err == nil && d.PeekKind() != closing {
		err = read()
	}
	if err == nil {
		_, err = d.ReadToken()
	}
	return err
}

// readItem appends to a list. An item of the wrong type is no error yet, since the
// document may be of another kind or version.
func readItem[T any](d *documentReader, field string, list *[]T) error {
	value, err := d.ReadValue()
	if err != nil || d.mistyped != nil {
		return err
	}
	// Go's own growth, by a quarter, would copy a long list many times.
	if len(*list) == cap(*list) {
		*list = slices.Grow(*list, len(*list))
	}
	var zero T
	*list = append(*list, zero)
	item := &(*list)[len(*list)-1]
	if jsonv2.Unmarshal(value, item, itemOptions) != nil {
		// This words the error as for the rest of the document.
		d.mistyped = json.Unmarshal(value, item)
		if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](d.mistyped); ok {
			mistyped.Field = strings.TrimSuffix(field+"."+mistyped.Field, ".")
		}
	}
	return nil
}

func (d *documentReader) readPattern() error { return readItem(d, "patterns", &d.patterns) }

func (d *documentReader) readResults() error {
	if d.withTimeline {
		return readItem(d, "iterations_results", &d.results)
	}
	d.results = append(d.results, nil)
	_, err := d.readList(func() error {
		_, err := d.ReadValue()
		return err
	})
	return err
}

func (d *documentReader) readTimes() error {
	if d.withTimeline {
		return readItem(d, "metadata.iters", &d.times)
	}
	d.times = append(d.times, KVBenchIteration{})
	_, err := d.ReadValue()
	return err
}
