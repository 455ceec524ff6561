package patterns

import (
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/internal/input/yamldoc"
)

// A storageOrigin is how a pattern's reads, or its writes, are written.
type storageOrigin struct {
	at Position
	// ranks goes up to the last that is given a size, even one of 0.
	ranks int
}

func (d *patternDecoder) storage(f field, p *Pattern, o *origin) {
	mapping := d.Expect(f.Value, yaml.MappingNode, f.Name, `a mapping such as {"read": ["1M", 0], "write": [0, "1M"]}`)
	if mapping == nil {
		return
	}
	o.storage = &[2]storageOrigin{{at: d.at(f.Key)}, {at: d.at(f.Key)}}
	for _, f := range d.Fields(nil, mapping, 0) {
		direction := slices.Index(storageKeys, f.Name)
		if direction < 0 {
			d.unknownKey(f, storageLevel)
			continue
		}
		kind, decode := yaml.SequenceNode, d.storageList
		if yamldoc.Target(f.Value).Kind == yaml.MappingNode {
			kind, decode = yaml.MappingNode, d.storageMapping
		}
		n := d.Expect(f.Value, kind, f.Name, "a list with a size for each rank, or a mapping from rank to size")
		if n != nil && d.Spend(f.Value, len(n.Content)) {
			sizes, ranks := decode(n)
			*p.sparseStorage()[direction], o.storage[direction] = sizes, storageOrigin{d.at(f.Value), ranks}
		}
	}
}

func (d *patternDecoder) storageList(list *yaml.Node) (sizes StorageSizes, ranks int) {
	for rank, item := range list.Content {
		if bytes, _ := d.size(item, "a rank's storage"); bytes > 0 {
			sizes = append(sizes, RankBytes{rank, bytes})
		}
	}
	d.warnOfSplitNumber(list.Content)
	return sizes, len(list.Content)
}

func (d *patternDecoder) storageMapping(mapping *yaml.Node) (sizes StorageSizes, ranks int) {
	fields := d.Fields(d.flowFields[:], mapping, 0)
	sizes = make(StorageSizes, 0, len(fields))
	for _, f := range fields {
		rank, err := rankRange.parse("a rank with storage", f.Name)
		if err != nil {
			d.Failf(f.Key, "bad-value", "%v", err)
			continue
		}
		bytes, _ := d.size(f.Value, "a rank's storage")
		sizes, ranks = append(sizes, RankBytes{rank, bytes}), max(ranks, rank+1)
	}
	slices.SortFunc(sizes, func(a, b RankBytes) int { return a.Rank - b.Rank })
	for i := 1; i < len(sizes); i++ {
		// Fields finds only keys that are spelled alike.
		if sizes[i].Rank == sizes[i-1].Rank {
			d.Failf(mapping, "duplicate-key", "rank %d has two sizes; keep one", sizes[i].Rank)
			return nil, ranks
		}
	}
	return slices.DeleteFunc(sizes, func(r RankBytes) bool { return r.Bytes <= 0 }), ranks
}

// warnOfSplitNumber looks for 1,500 or 1,5M, which YAML reads as two items. In a
// matrix that makes a row too long, but a storage list may have any length.
func (d *document) warnOfSplitNumber(items []*yaml.Node) {
	for i := 1; i < len(items) && !d.isLine; i++ {
		left, right := items[i-1], items[i]
		touching := left.Line == right.Line && left.Column+len(left.Value)+len(",") == right.Column
		if touching && len(left.Value) <= 3 && yamldoc.IsPlainNumber(left.Value) && left.Value != "0" && right.Value != "0" {
			d.warnf(d.at(left), "split-number", "%.64q is read as the sizes of two ranks; put a space after the comma, or write one size like 1500 or 1.5M",
				left.Value+","+right.Value)
			return
		}
	}
}

func (dr *draft) longestStorage() (ranks int) {
	for _, o := range dr.origins {
		if o.storage != nil {
			ranks = max(ranks, o.storage[0].ranks, o.storage[1].ranks)
		}
	}
	return ranks
}

// fitStorage holds the lists to the world and to the limit, and gives them their form.
func (dr *draft) fitStorage() {
	entries := 0
	for i := range dr.Patterns {
		for direction, sizes := range dr.Patterns[i].sparseStorage() {
			if dr.origins[i].storage == nil {
				continue
			}
			written := dr.origins[i].storage[direction]
			if written.ranks > dr.WorldSize {
				dr.errorf(written.at, "world-size-mismatch",
					"%s has sizes for %d ranks, but the world size is %d; give at most one size a rank, from rank 0 up", storageKeys[direction], written.ranks, dr.WorldSize)
				*sizes = nil
			}
			if len(*sizes) == 0 {
				*sizes = nil
			} else if entries <= input.MaxStorageSizes {
				entries = dr.countStorage(entries, *sizes, written.at)
			}
		}
	}
	switch {
	case entries > input.MaxStorageSizes:
		for i := range dr.Patterns {
			dr.Patterns[i].SparseRead, dr.Patterns[i].SparseWrite = nil, nil
		}
	case !dr.sparse:
		dr.makeStorageDense()
	}
}

// countStorage adds the sizes that one more list will hold to those so far.
func (dr *draft) countStorage(entries int, sizes StorageSizes, at Position) int {
	if dr.sparse {
		entries += len(sizes)
	} else {
		entries += dr.WorldSize
	}
	switch {
	case entries <= input.MaxStorageSizes:
	case dr.sparse:
		dr.errorf(at, "too-large", "the storage lists have more than %d sizes in all; use fewer patterns with storage", input.MaxStorageSizes)
	default:
		dr.errorf(at, "too-large", "the storage lists, at %d ranks each, have more than %d sizes in all; read them with patterns.LoadSparse, or use fewer patterns with storage",
			dr.WorldSize, input.MaxStorageSizes)
	}
	return entries
}

func (dr *draft) makeStorageDense() {
	// Patterns with the same tp file share their lists.
	made := make(map[*RankBytes][]int64)
	for i := range dr.Patterns {
		p := &dr.Patterns[i]
		for direction, sparse := range p.sparseStorage() {
			if len(*sparse) == 0 {
				continue
			}
			first := &(*sparse)[0]
			if made[first] == nil {
				made[first] = sparse.ByRank(dr.WorldSize)
			}
			*p.denseStorage()[direction], *sparse = made[first], nil
		}
	}
}
