package report

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"runtime"
	"sync"
)

const (
	// Only the outer levels are indented. Indenting all would give every sample
	// a line, and double the size of the file.
	outlinedDepth = 2
	lineBreak     = "\n    "
	// Each of at most mostEncoders goroutines encodes batchItems of a list at a time.
	mostEncoders, batchItems = 8, 256
)

func newEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

// An outliner writes a JSON document. It keeps its first error, and then writes no more.
type outliner struct {
	out *bufio.Writer
	// batches has a buffer for each encoder.
	batches []bytes.Buffer
	err     error
}

func newOutliner(w io.Writer) *outliner {
	return &outliner{out: bufio.NewWriterSize(w, 1<<16), batches: make([]bytes.Buffer, min(runtime.GOMAXPROCS(0), mostEncoders))}
}

func (o *outliner) fail(doing string, err error) {
	if err != nil && o.err == nil {
		o.err = fmt.Errorf("%s the report: %w", doing, err)
	}
}

func (o *outliner) bytes(data []byte) {
	if o.err == nil {
		_, err := o.out.Write(data)
		o.fail("writing", err)
	}
}

func (o *outliner) text(s string) { o.bytes([]byte(s)) }

// A longList is empty in the compact document, and is encoded as it is written.
type longList struct {
	key           string
	depth, length int
	write         func(separator string)
}

func (o *outliner) writeList(list longList) {
	if list.depth >= outlinedDepth {
		list.write(",")
		return
	}
	o.text(lineBreak)
	list.write("," + lineBreak)
	o.text(lineBreak[:1+2*list.depth])
}

// write indents a compact document, and puts the lists into it.
func (o *outliner) write(compact []byte, lists []longList) error {
	written, depth := 0, 0
	insert := func(at int, text string) {
		o.bytes(compact[written:at])
		o.text(text)
		written = at
	}
	breakLine := func(at int) { insert(at, lineBreak[:1+2*depth]) }
	fill := func(at int) {
		for _, list := range lists {
			if depth == list.depth && list.length > 0 && bytes.HasSuffix(compact[:at], []byte(`"`+list.key+`":[`)) {
				insert(at, "")
				o.writeList(list)
			}
		}
	}

	for i := 0; i < len(compact); i++ {
		switch compact[i] {
		case '"':
			i = closingQuote(compact, i)
		case '{', '[':
			if next := compact[i+1]; next == '}' || next == ']' {
				i++
				fill(i)
				continue
			}
			depth++
			if depth <= outlinedDepth {
				breakLine(i + 1)
			}
		case '}', ']':
			depth--
			if depth < outlinedDepth {
				breakLine(i)
			}
		case ',':
			if depth <= outlinedDepth {
				breakLine(i + 1)
			}
		case ':':
			if depth <= outlinedDepth {
				insert(i+1, " ")
			}
		}
	}
	insert(len(compact), "")
	o.fail("writing", o.out.Flush())
	return o.err
}

// writeItems encodes batches of items on several cores, and writes them in order.
func writeItems[T any](o *outliner, count int, separator string, item func(int) T) {
	encode := func(batch *bytes.Buffer, first int) error {
		batch.Reset()
		encoder := newEncoder(batch)
		for i := first; i < min(first+batchItems, count); i++ {
			if i > 0 {
				batch.WriteString(separator)
			}
			if err := encoder.Encode(item(i)); err != nil {
				return err
			}
			batch.Truncate(batch.Len() - len("\n"))
		}
		return nil
	}
	for first := 0; first < count && o.err == nil; first += len(o.batches) * batchItems {
		errs := make([]error, min(len(o.batches), (count-first+batchItems-1)/batchItems))
		var others sync.WaitGroup
		for n := 1; n < len(errs); n++ {
			others.Go(func() { errs[n] = encode(&o.batches[n], first+n*batchItems) })
		}
		errs[0] = encode(&o.batches[0], first)
		others.Wait()
		o.fail("encoding", cmp.Or(errs...))
		for n := range errs {
			o.bytes(o.batches[n].Bytes())
		}
	}
}

func closingQuote(document []byte, opening int) int {
	i := opening + 1
	for document[i] != '"' {
		if document[i] == '\\' {
			i++
		}
		i++
	}
	return i
}
