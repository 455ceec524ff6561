package patterns

import (
	"fmt"
	"iter"
	"slices"

	"gopkg.in/yaml.v3"
)

const (
	maxDepth = 100
	// A walk may cost baseBudget, plus budgetPerByte for each byte of the file.
	// Only aliases can get near that.
	baseBudget    = 8 << 20
	budgetPerByte = 16
)

// document walks YAML nodes. yaml.v3's own decoding truncates fractions, drops
// nulls from lists and reads 010 as 8, and its nodes are not checked for
// duplicate keys, cycles or alias bombs, so every value goes through here.
type document struct {
	*findings
	file string
	root *yaml.Node
	// json is set for a line of a patterns_file, whose messages speak of JSON.
	json bool
	// aliased holds the nodes that an alias stands for; it is filled on demand.
	aliased map[*yaml.Node]bool
	// budget is what the walk may still spend; below zero, the walk is over.
	budget int
}

func newDocument(file string, root *yaml.Node, fileBytes int, found *findings) *document {
	return &document{findings: found, file: file, root: root, budget: baseBudget + budgetPerByte*fileBytes}
}

func (d *document) at(n *yaml.Node) Position { return Position{d.file, n.Line, n.Column} }

func (d *document) exhausted() bool { return d.budget < 0 }

// spend charges for work at n, and reports whether the walk may go on.
func (d *document) spend(n *yaml.Node, cost int) bool {
	if d.exhausted() {
		return false
	}
	d.budget -= cost
	if d.exhausted() {
		d.errorf(d.at(n), "too-large", "the aliases expand to far more than the file holds; nest fewer of them, and move large matrices to files")
	}
	return !d.exhausted()
}

// descend reports whether the walk may enter n at this depth.
func (d *document) descend(n *yaml.Node, depth int) bool {
	if depth > maxDepth && !d.exhausted() {
		d.errorf(d.at(n), "too-large", "this value contains itself through an alias, or nests more than %d levels deep; flatten it", maxDepth)
		d.budget = -1
	}
	return !d.exhausted()
}

var standardTags = []string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!timestamp", "!!seq", "!!map", "!!merge"}

// resolve follows an alias. It returns nil if the value cannot be used, and
// then the reason is on record.
func (d *document) resolve(n *yaml.Node) *yaml.Node {
	target := n
	if n.Kind == yaml.AliasNode {
		target = n.Alias
	}
	if !d.spend(n, 1+len(target.Value)) {
		return nil
	}
	if target.Style&yaml.TaggedStyle != 0 && !slices.Contains(standardTags, target.ShortTag()) {
		d.errorf(d.at(target), "bad-value", "the YAML tag %.64q is not supported; write a plain value", target.Tag)
		return nil
	}
	return target
}

// expect resolves n, which is called name in messages, to a node of one kind.
func (d *document) expect(n *yaml.Node, kind yaml.Kind, name, want string) *yaml.Node {
	target := d.resolve(n)
	if target != nil && (target.Kind != kind || isNull(target)) {
		d.errorf(d.at(n), "bad-value", "%s must be %s, but is %s", name, want, describe(target))
		return nil
	}
	return target
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

func describe(n *yaml.Node) string {
	switch {
	case n.Kind == yaml.MappingNode:
		return "a mapping"
	case n.Kind == yaml.SequenceNode:
		return "a list"
	case isNull(n):
		return "empty (null)"
	}
	return fmt.Sprintf("%.64q", n.Value)
}

// field is one key of a mapping. Its value is not yet resolved.
type field struct {
	name       string
	key, value *yaml.Node
}

// fields returns a mapping's own keys, then those that it takes in with "<<"
// and does not override. The result may use the room in buffer.
func (d *document) fields(buffer []field, mapping *yaml.Node, depth int) []field {
	if !d.descend(mapping, depth) {
		return nil
	}
	own := fieldSet{list: buffer[:0]}
	var merge *yaml.Node
	var merged []field
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		written, value := mapping.Content[i], mapping.Content[i+1]
		key := d.expect(written, yaml.ScalarNode, "a key", "text")
		if key == nil {
			continue
		}
		earlier, isMerge := own.find(key.Value), key.Tag == "!!merge"
		if isMerge {
			earlier = merge
		}
		switch {
		case earlier != nil:
			d.duplicateKey(key.Value, written, earlier)
		case isMerge:
			merge, merged = written, d.mergedFields(value, depth)
		default:
			own = own.with(field{key.Value, written, value})
		}
	}
	for _, f := range merged {
		if own.find(f.name) == nil && d.spend(f.key, 1) {
			own = own.with(f)
		}
	}
	return own.list
}

func (d *document) duplicateKey(name string, key, earlier *yaml.Node) {
	advice := `, or add the "-" that starts a new list item`
	if d.json {
		advice = ""
	}
	d.errorf(d.at(key), "duplicate-key", "%.64q is already set on line %d; keep one%s", name, earlier.Line, advice)
}

// fieldSet is a list of fields with distinct names. Nearly every mapping is so
// small that an index would cost more than it saves.
type fieldSet struct {
	list  []field
	index map[string]*yaml.Node
}

const maxUnindexedFields = 16

// find returns the key of the field called name, or nil.
func (s fieldSet) find(name string) *yaml.Node {
	if s.index != nil {
		return s.index[name]
	}
	for _, f := range s.list {
		if f.name == name {
			return f.key
		}
	}
	return nil
}

func (s fieldSet) with(f field) fieldSet {
	s.list = append(s.list, f)
	if len(s.list) > maxUnindexedFields {
		if s.index == nil {
			s.index = map[string]*yaml.Node{}
		}
		for _, unindexed := range s.list[len(s.index):] {
			s.index[unindexed.name] = unindexed.key
		}
	}
	return s
}

// mergedFields returns the fields of the mapping, or mappings, after a "<<".
func (d *document) mergedFields(value *yaml.Node, depth int) []field {
	sources := []*yaml.Node{value}
	if list := d.resolve(value); list != nil && list.Kind == yaml.SequenceNode {
		sources = list.Content
	}
	var merged []field
	for _, source := range sources {
		if mapping := d.expect(source, yaml.MappingNode, `the value of "<<"`, "a mapping"); mapping != nil {
			merged = append(merged, d.fields(nil, mapping, depth+1)...)
		}
	}
	return merged
}

// nodesUnder yields root and all that is written inside it. It follows no alias.
func nodesUnder(root *yaml.Node) iter.Seq[*yaml.Node] {
	return func(yield func(*yaml.Node) bool) {
		for pending := []*yaml.Node{root}; len(pending) > 0; {
			n := pending[len(pending)-1]
			if !yield(n) {
				return
			}
			pending = append(pending[:len(pending)-1], n.Content...)
		}
	}
}
