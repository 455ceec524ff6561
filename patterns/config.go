package patterns

import (
	"slices"

	"gopkg.in/yaml.v3"
)

// decodeConfig fills the draft from a config. The files that its patterns name
// are not yet read.
func (dr *draft) decodeConfig(doc *document, finder *fileFinder) {
	root := doc.expect(doc.root, yaml.MappingNode, "a config", "a YAML mapping with the key traffic_patterns")
	if root == nil {
		return
	}
	d := newPatternDecoder(doc)
	// Flows need the world size, which may stand after them.
	var lists []field
	var chosen field
	misspelt := false
	for _, f := range d.fields(nil, root, 0) {
		switch f.name {
		case "iters":
			decodeScalar(doc, f, &dr.Iters, itersRange.parse)
		case "warmup_iters":
			decodeScalar(doc, f, &dr.WarmupIters, extraItersRange.parse)
		case "isolation_iters":
			decodeScalar(doc, f, &dr.IsolationIters, extraItersRange.parse)
		case "world_size":
			decodeScalar(doc, f, &dr.WorldSize, worldSizeRange.parse)
			d.worldSize, d.worldSizeSettled = dr.WorldSize, true
		case "budget":
			dr.Budget, dr.budgetAt = doc.decodeBudget(f)
		case "traffic_patterns", "traffic_pattern", "patterns_file":
			d.chooseOne(&chosen, f)
			lists = append(lists, f)
		default:
			if !doc.holdsAnchors(f) {
				meant := d.unknownKey(f, topLevel)
				misspelt = misspelt || slices.Contains([]string{"traffic_patterns", "traffic_pattern", "patterns_file"}, meant)
			}
		}
	}
	if len(lists) == 0 && !misspelt && !d.exhausted() {
		d.errorf(d.at(root), "missing-key", "the config has no patterns; list them under traffic_patterns")
	}
	for _, f := range lists {
		switch f.name {
		case "traffic_patterns":
			dr.decodePatternList(d, f)
		case "traffic_pattern":
			dr.addPattern(d.pattern(f.value, f.name))
		default:
			var name string
			if decodeScalar(doc, f, &name, parseLabel) {
				dr.readPatternsFile(d, finder, name, d.at(f.value))
			}
		}
	}
}

func (dr *draft) decodePatternList(d *patternDecoder, f field) {
	list := d.expect(f.value, yaml.SequenceNode, f.name, `a list with a "-" before each pattern`)
	if list == nil {
		return
	}
	if len(list.Content) == 0 {
		d.errorf(d.at(f.value), "bad-value", "%s is empty; list at least one pattern", f.name)
	}
	for _, item := range list.Content {
		if d.full() || d.exhausted() {
			return
		}
		dr.addPattern(d.pattern(item, "a pattern"))
	}
}

// holdsAnchors reports whether f, an unknown top-level key, is there for its
// anchors, as in "defaults: &d {…}". All that it holds must be under an anchor
// in use: anything else would be ignored.
func (d *document) holdsAnchors(f field) bool {
	if key, _ := nearestKey(f.name, topLevel); d.full() || key == f.name || slices.Contains(topLevelKeys, key) || f.value.Kind == yaml.ScalarNode {
		return false
	}
	if d.aliased == nil {
		d.aliased = map[*yaml.Node]bool{}
		for n := range nodesUnder(d.root) {
			if n.Kind == yaml.AliasNode {
				d.aliased[n.Alias] = true
			}
		}
	}
	if d.aliased[f.value] {
		return true
	}
	for i, item := range f.value.Content {
		if isKey := f.value.Kind == yaml.MappingNode && i%2 == 0; !isKey && !d.aliased[item] {
			return false
		}
	}
	return len(f.value.Content) > 0
}
