package model

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ctperf/ctperf/internal/input/yamldoc"
)

// countUpTo reads a number from 1 to most. It is 0 if the key is absent or bad.
func countUpTo(file yamldoc.Map, key string, most int) int {
	n := file.Count(key)
	if n > most {
		file.Failf(key, "%s is %d, and must be from 1 to %d", key, n, most)
		return 0
	}
	return n
}

// optionalCount is countUpTo for a key that can also be 0.
func optionalCount(file yamldoc.Map, key string, most int) int {
	if file.Has(key) && wordOf(file.Field(key).Value) == "0" {
		return 0
	}
	return countUpTo(file, key, most)
}

// requiredCount is countUpTo for a key that must be there.
func requiredCount(file yamldoc.Map, key string, most int) int {
	file.Require(key)
	return countUpTo(file, key, most)
}

// kinds has a word for each layer, as a file spells it.
type kinds []string

// wordOf spells 1.0 as 1, since some writers give every number a point.
func wordOf(n *yaml.Node) string {
	return strings.TrimSuffix(strings.TrimSpace(yamldoc.Target(n).Value), ".0")
}

func wordsOf(file yamldoc.Map, key string) (words kinds) {
	for _, item := range file.Items(key) {
		words = append(words, wordOf(item))
	}
	return words
}

// perLayer reads a list with one of the known words for each layer. The list can
// go on into the MTP layers.
func perLayer(file yamldoc.Map, key string, layers, mtpLayers int, known ...string) kinds {
	file.Require(key)
	return wordsOf(file, key).checked(file, key, layers, mtpLayers, known...)
}

// checked returns nil after it reports a problem at the key.
func (k kinds) checked(file yamldoc.Map, key string, layers, mtpLayers int, known ...string) kinds {
	other := slices.IndexFunc(k, func(word string) bool { return !slices.Contains(known, word) })
	switch {
	case !file.Has(key):
	case other >= 0:
		file.Failf(key, "cannot size this cache: layer %d is %.64q in %s, where ctperf knows only %s", other, k[other], key, strings.Join(known, ", "))
	case len(k) < layers || len(k) > layers+mtpLayers:
		file.Failf(key, "%s lists %d layers, and the model has %d", key, len(k), layers)
	default:
		return k
	}
	return nil
}

// layers returns the layers that have one of the words.
func (k kinds) layers(words ...string) []int {
	return layersWhere(len(k), func(layer int) bool { return slices.Contains(words, k[layer]) })
}

func layersWhere(count int, holds func(layer int) bool) (layers []int) {
	for layer := range count {
		if holds(layer) {
			layers = append(layers, layer)
		}
	}
	return layers
}

func firstLayers(count int) []int { return layersWhere(count, func(int) bool { return true }) }
