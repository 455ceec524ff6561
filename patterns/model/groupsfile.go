package model

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ctperf/ctperf/internal/input/yamldoc"
)

// readGroups reads the groups that a model file states.
func (m *Model) readGroups(file yamldoc.Map) {
	for _, key := range uniformKeys {
		if file.Has(key) {
			file.Failf(key, "%s has no effect beside groups, which describe the whole cache; remove it", key)
		}
	}
	items := file.Items("groups")
	if len(items) < 1 || len(items) > maxGroups {
		file.Failf("groups", "groups lists %d groups, and must list from 1 to %d", len(items), maxGroups)
		return
	}
	var groups []Group
	for _, item := range items {
		entry := file.MapOf(item, "a group")
		g := m.readGroup(entry)
		if file.Err() != nil {
			continue // what follows would only repeat it
		}
		if slices.ContainsFunc(groups, func(other Group) bool { return other.Name == g.Name }) {
			entry.Failf("name", "another group is named %.64q", g.Name)
		} else if err := g.validate(m.Layers + m.MTPLayers); err != nil {
			entry.Failf("", "group %.64q: %v", g.Name, err)
		}
		groups = append(groups, g)
	}
	m.Groups, m.mtpGroups = splitMTP(groups, m.Layers)
	if len(m.Groups) == 0 && file.Err() == nil {
		file.Failf("groups", "no group has any of the model's own layers, 0 to %d", m.Layers-1)
	}
}

func (m Model) readGroup(entry yamldoc.Map) Group {
	entry.Only("name", "layers", "heads", "key_dim", "value_dim", "fixed_bytes", "state_bytes",
		"matrix_elements", "matrix_element_size", "window", "chunk", "compression")
	entry.Require("name", "layers")
	return Group{
		Name:        entry.Text("name"),
		Layers:      layerSet(entry, "layers", m.Layers, m.Layers+m.MTPLayers),
		Heads:       requiredCount(entry, "heads", maxHeads),
		KeyDim:      optionalCount(entry, "key_dim", maxDim),
		ValueDim:    optionalCount(entry, "value_dim", maxDim),
		FixedBytes:  optionalCount(entry, "fixed_bytes", maxFixedBytes),
		StateBytes:  int64(optionalCount(entry, "state_bytes", maxStateBytes)),
		Window:      optionalCount(entry, "window", math.MaxInt32),
		Chunk:       optionalCount(entry, "chunk", math.MaxInt32),
		Compression: optionalCount(entry, "compression", math.MaxInt32),
		matrix:      readMatrix(entry),
	}
}

func readMatrix(entry yamldoc.Map) stateMatrix {
	const sizeKey = "matrix_element_size"
	if !entry.Has("matrix_elements") && !entry.Has(sizeKey) {
		return stateMatrix{}
	}
	x := stateMatrix{requiredCount(entry, "matrix_elements", maxStateBytes), cmp.Or(entry.Count(sizeKey), float32Bytes)}
	if err := checkStateSize(x.elementSize); err != nil {
		entry.Failf(sizeKey, "%v", err)
	}
	return x
}

// layerSet reads "all", which is the model's own layers, or spans of the layers below limit.
func layerSet(file yamldoc.Map, key string, own, limit int) (layers []int) {
	if !file.Has(key) || own == 0 {
		return nil
	}
	written := yamldoc.Target(file.Field(key).Value)
	if n, err := strconv.ParseFloat(written.Value, 64); err == nil && written.Kind == yaml.ScalarNode {
		file.Failf(key, "%s is %v, which could be a count or one layer; write a span such as 0-3, or a list such as [3]", key, n)
		return nil
	}
	if strings.EqualFold(strings.TrimSpace(written.Value), "all") {
		return firstLayers(own)
	}
	listed := make([]bool, limit)
	for span := range strings.SplitSeq(strings.Join(wordsOf(file, key), ","), ",") {
		if err := markSpan(listed, strings.TrimSpace(span)); err != nil {
			file.Failf(key, "%s has %.64q: %v", key, strings.TrimSpace(span), err)
			return nil
		}
	}
	return layersWhere(limit, func(layer int) bool { return listed[layer] })
}

var spanPattern = regexp.MustCompile(`^(\d{1,9})(?: *- *(\d{1,9})(?: */ *([1-9]\d{0,8}))?)?$`)

// markSpan takes 3, 0-60 or 3-63/4, which is every fourth.
func markSpan(listed []bool, span string) error {
	parts := spanPattern.FindStringSubmatch(span)
	if parts == nil {
		return errors.New("not a layer such as 3, a span such as 0-60, or a span with a step such as 3-63/4")
	}
	number := func(digits string, absent int) int {
		if n, err := strconv.Atoi(digits); err == nil {
			return n
		}
		return absent
	}
	first := number(parts[1], 0)
	last, step := number(parts[2], first), number(parts[3], 1)
	if last < first {
		return errors.New("the span runs backwards")
	}
	if last >= len(listed) {
		return fmt.Errorf("layers count from 0, so the last is %d", len(listed)-1)
	}
	for layer := first; layer <= last; layer += step {
		if listed[layer] {
			return fmt.Errorf("layer %d is listed twice", layer)
		}
		listed[layer] = true
	}
	return nil
}
