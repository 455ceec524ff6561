package fabric

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ctperf/ctperf/internal/lines"
	"github.com/ctperf/ctperf/internal/text"
)

const maxFileBytes = 4 << 20

type position struct {
	file         string
	line, column int
}

func (p position) String() string {
	return fmt.Sprintf("%s:%d:%d", text.Printable(p.file), p.line, p.column)
}

func (p position) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %s", p, fmt.Sprintf(format, args...))
}

// readDocument returns the root of a file's one document.
func readDocument(name string, r io.Reader) (*yaml.Node, error) {
	start := position{name, 1, 1}
	content, err := io.ReadAll(io.LimitReader(lines.AsUTF8(r), maxFileBytes+1))
	if err != nil {
		return nil, start.errorf("%s", text.Printable(err.Error()))
	} else if len(content) > maxFileBytes {
		return nil, start.errorf("larger than %d MiB, so not a fabric file", maxFileBytes>>20)
	}
	if json.Valid(content) { // YAML refuses JSON's tabs and escaped slashes.
		content = []byte(strings.NewReplacer("\t", " ", `\\`, `\\`, `\/`, "/").Replace(string(content)))
	}
	// Text pasted from a page has no-break spaces, and no value here needs one.
	content = bytes.ReplaceAll(content, []byte("\u00a0"), []byte(" "))
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(content)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, start.errorf(`the file is empty; the simplest fabric is "nic: 400Gbit"`)
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxError(start, err)
		case len(document.Content) == 0 || isNull(document.Content[0]): // a stray "---"
		case root != nil:
			return nil, position{name, document.Line, document.Column}.errorf("a second document starts here; keep one in a file")
		default:
			root = document.Content[0]
		}
	}
}

// syntaxError takes the line from the text, since yaml.v3 has it nowhere else.
func syntaxError(at position, err error) error {
	cause := strings.TrimPrefix(err.Error(), "yaml: ")
	if rest, ok := strings.CutPrefix(cause, "line "); ok {
		var line string
		line, cause, _ = strings.Cut(rest, ": ")
		at.line, _ = strconv.Atoi(line)
	}
	return at.errorf("not valid YAML: %s; check the quotes and the indentation (plain spaces), and remove any Markdown fence or // comment", text.Printable(cause))
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

func resolved(node *yaml.Node) *yaml.Node {
	if node.Alias != nil {
		return node.Alias
	}
	return node
}

// oneOrMany reads a single value as a list of one.
func oneOrMany(node *yaml.Node) []*yaml.Node {
	if node = resolved(node); node.Kind == yaml.SequenceNode {
		return node.Content
	}
	return []*yaml.Node{node}
}
