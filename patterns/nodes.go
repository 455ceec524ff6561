package patterns

import (
	"fmt"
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
	// budget is what the walk may still spend; below zero, the walk is over.
	budget int
}

func newDocument(file string, root *yaml.Node, fileBytes int, found *findings) *document {
	return &document{findings: found, file: file, root: root, budget: baseBudget + budgetPerByte*fileBytes}
}

func (d *document) at(n *yaml.Node) place { return place{d.file, n.Line, n.Column} }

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
// and does not override.
func (d *document) fields(mapping *yaml.Node, depth int) []field {
	if !d.descend(mapping, depth) {
		return nil
	}
	var own, merged []field
	lines := map[string]int{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key := d.expect(pair[0], yaml.ScalarNode, "a key", "text")
		if key == nil {
			continue
		}
		if line, repeated := lines[key.Value]; repeated {
			d.errorf(d.at(pair[0]), "duplicate-key", `%.64q is already set on line %d; keep one, or add the "-" that starts a new list item`, key.Value, line)
			continue
		}
		lines[key.Value] = pair[0].Line
		if key.ShortTag() == "!!merge" {
			merged = d.mergedFields(pair[1], depth)
		} else {
			own = append(own, field{key.Value, pair[0], pair[1]})
		}
	}
	for _, f := range merged {
		if _, overridden := lines[f.name]; !overridden && d.spend(f.key, 1) {
			lines[f.name] = f.key.Line
			own = append(own, f)
		}
	}
	return own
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
			merged = append(merged, d.fields(mapping, depth+1)...)
		}
	}
	return merged
}
