package patterns

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

const (
	maxLineValues = 1 << 21
	nodesPerSlab  = 512
)

// jsonParser turns a line of strict JSON into the nodes that a YAML config
// gives, so that one decoder checks both. It is many times faster than yaml.v3,
// chiefly because each line reuses the nodes of the last.
type jsonParser struct {
	text   string
	line   int
	offset int
	// trailBytes counts the bytes so far that continue a character, as columns count characters.
	trailBytes int
	slabs      []*[nodesPerSlab]yaml.Node
	used       int
	failure    *jsonFailure
}

// jsonFailure is why a line is not one JSON value.
type jsonFailure struct {
	offset        int
	code, message string
}

// parse returns nodes that are valid until it is called again.
func (p *jsonParser) parse(text string, line int) (*yaml.Node, *jsonFailure) {
	*p = jsonParser{text: text, line: line, slabs: p.slabs}
	root := p.value(0)
	if p.peek(); root != nil && p.offset < len(text) {
		p.expected("the end of the line")
	}
	return root, p.failure
}

// peek skips blanks and returns the next byte, or 0 at the end.
func (p *jsonParser) peek() byte {
	for ; p.offset < len(p.text); p.offset++ {
		if c := p.text[p.offset]; c != ' ' && c != '\t' {
			return c
		}
	}
	return 0
}

// fail returns nil, as every step of a parse that has failed does.
func (p *jsonParser) fail(code, format string, args ...any) *yaml.Node {
	p.failure = &jsonFailure{p.offset, code, fmt.Sprintf(format, args...)}
	return nil
}

func (p *jsonParser) expected(what string) *yaml.Node {
	found := "the end of the line"
	if p.offset < len(p.text) {
		found = fmt.Sprintf("%.16q", p.text[p.offset:])
	}
	return p.fail("json-syntax", `not valid JSON: expected %s, but found %s; write each pattern as one object on one line, with keys and sizes like "1M" in double quotes`,
		what, found)
}

func (p *jsonParser) value(depth int) *yaml.Node {
	first := p.peek()
	if depth > maxDepth || p.used == maxLineValues {
		return p.fail("too-large", "the line has more than %d keys and values, or nests more than %d levels deep; flatten it, or move its matrix to a file",
			maxLineValues, maxDepth)
	}
	if p.used == len(p.slabs)*nodesPerSlab {
		p.slabs = append(p.slabs, new([nodesPerSlab]yaml.Node))
	}
	n := &p.slabs[p.used/nodesPerSlab][p.used%nodesPerSlab]
	p.used++
	n.Kind, n.Value, n.Content = yaml.ScalarNode, "", n.Content[:0]
	n.Line, n.Column = p.line, 1+p.offset-p.trailBytes
	switch first {
	case '{':
		n.Kind, n.Tag = yaml.MappingNode, "!!map"
		return p.items(n, '}', depth)
	case '[':
		n.Kind, n.Tag = yaml.SequenceNode, "!!seq"
		return p.items(n, ']', depth)
	case '"':
		return p.quoted(n)
	}
	return p.literal(n)
}

func (p *jsonParser) items(n *yaml.Node, closer byte, depth int) *yaml.Node {
	p.offset++
	for p.peek() != closer {
		if len(n.Content) > 0 {
			if p.peek() != ',' {
				return p.expected(fmt.Sprintf(`"," or "%c"`, closer))
			}
			p.offset++
		}
		if n.Kind == yaml.MappingNode && p.key(n, depth) == nil {
			return nil
		}
		item := p.value(depth + 1)
		if item == nil {
			return nil
		}
		n.Content = append(n.Content, item)
	}
	p.offset++
	return n
}

func (p *jsonParser) key(mapping *yaml.Node, depth int) *yaml.Node {
	if p.peek() != '"' {
		return p.expected("a key")
	}
	key := p.value(depth + 1)
	if key == nil {
		return nil
	}
	if p.peek() != ':' {
		return p.expected(`":"`)
	}
	p.offset++
	mapping.Content = append(mapping.Content, key)
	return key
}

func (p *jsonParser) quoted(n *yaml.Node) *yaml.Node {
	n.Tag = "!!str"
	plain := true
	for end := p.offset + 1; end < len(p.text); end++ {
		switch c := p.text[end]; {
		case c == '"' && plain:
			n.Value, p.offset = p.text[p.offset+1:end], end+1
			return n
		case c == '"':
			return p.unquote(n, p.text[p.offset:end+1])
		case c == '\\':
			plain = false
			end++
		case c < ' ' || c >= utf8.RuneSelf:
			plain = false
		}
	}
	p.offset = len(p.text)
	return p.expected("a closing quote")
}

func (p *jsonParser) unquote(n *yaml.Node, quoted string) *yaml.Node {
	if !utf8.ValidString(quoted) {
		return p.fail("bad-encoding", "this string has bytes that are not text; save the file as UTF-8")
	}
	if json.Unmarshal([]byte(quoted), &n.Value) != nil {
		return p.expected(`a string with its tabs and backslashes escaped`)
	}
	p.offset += len(quoted)
	p.trailBytes += len(quoted) - utf8.RuneCountInString(quoted)
	return n
}

func (p *jsonParser) literal(n *yaml.Node) *yaml.Node {
	end := p.offset
	for end < len(p.text) && (isDigit(p.text[end]) || strings.IndexByte(",}] \t", p.text[end]) < 0) {
		end++
	}
	switch n.Value = p.text[p.offset:end]; {
	case isPlainNumber(n.Value):
		n.Tag = "!!int"
	case n.Value == "true" || n.Value == "false":
		n.Tag = "!!bool"
	case n.Value == "null":
		n.Tag = "!!null"
	case n.Value != "" && (isDigit(n.Value[0]) || n.Value[0] == '-') && json.Valid([]byte(n.Value)):
		n.Tag = "!!float"
	default:
		return p.expected("a value")
	}
	p.offset = end
	return n
}
