package trace

import (
	"errors"
	"fmt"
	"hash/fnv"
	"regexp"
	"strings"

	"github.com/ctperf/ctperf/internal/text"
)

// hashes are a row's ids, each for the same number of tokens but the last.
type hashes struct {
	ids    []uint64
	tokens int
}

// readHashes checks the ids against the row's length, which shows a wrong block size.
func (r *rows) readHashes(c cell, inputTokens, hashTokens int, at place) (hashes, error) {
	ids, err := parseCell(c, parseIDs)
	if err != nil {
		return hashes{}, err
	}
	if len(ids) == 0 {
		r.unhashed.add(at)
		return hashes{}, nil
	}
	name := text.Printable(c.name)
	if hashTokens == 0 {
		return hashes{}, fmt.Errorf("the trace does not say how many tokens each of %s stands for; give --trace-hash-tokens", name)
	}
	want := (inputTokens-1)/hashTokens + 1
	// Exporters differ over a partial block and a template's tokens, so AIPerf too allows one.
	if len(ids) < want-1 || len(ids) > want+1 {
		err := fmt.Errorf("%s has %s, but %d tokens need %d at %d tokens each", name, text.Count(len(ids), "id"), inputTokens, want, hashTokens)
		if r.format != dynamo {
			err = fmt.Errorf("%w; give the right size with --trace-hash-tokens", err)
		}
		return hashes{}, err
	}
	if len(ids) != want {
		r.notes.count(noteHashCount, at)
	}
	r.hashed = true
	return hashes{ids[:min(len(ids), want)], hashTokens}, nil
}

// textID leaves out the likes of 1.8e19, a hash that some tool has rounded.
var textID = regexp.MustCompile(`^("[^"]+"|'[^']+'|-?(0x)?[[:xdigit:]]+)$`)

// parseIDs reads a JSON or Python list, or ids with blanks between them.
func parseIDs(list string) ([]uint64, error) {
	if strings.HasPrefix(list, "[") && strings.HasSuffix(list, "]") {
		list = list[1 : len(list)-1]
	}
	var ids []uint64
	for word := range strings.FieldsFuncSeq(list, func(r rune) bool { return strings.ContainsRune(", \t\n;|", r) }) {
		bare := strings.Trim(word, `"'`)
		id, isNumber := parseID(bare, 64)
		if !isNumber && !textID.MatchString(word) {
			return nil, errors.New("expected a list of whole numbers or strings, such as [7, 8]")
		} else if !isNumber {
			digest := fnv.New64a()
			_, _ = digest.Write([]byte(bare))
			id = digest.Sum64()
		}
		ids = append(ids, id)
	}
	return ids, nil
}

// extend adds the blocks of a row of some tokens to those before it.
func (h hashes) extend(p Prefix, tokens int) Prefix {
	if p == nil && len(h.ids) > 0 {
		p = make(Prefix, 0, len(h.ids))
	}
	start := p.last().End
	for i, id := range h.ids {
		p = p.chain(id, start+min(tokens, (i+1)*h.tokens))
	}
	return p
}

// extendUnique adds a block, up to end, of tokens that only one request brought.
func (p Prefix) extendUnique(request, end int) Prefix {
	if p.last().End == end {
		return p
	}
	// Mixing keeps the request's number apart from a trace's small ids.
	return p.chain(mix(^uint64(0), uint64(request)), end)
}

// chain makes a hash depend on all blocks before it, since an id may name only a
// block's content, and on its end, since a partial block may have a full one's id.
func (p Prefix) chain(id uint64, end int) Prefix {
	return append(p, Block{mix(mix(p.last().Hash, uint64(end)), id), end})
}

func (p Prefix) last() Block {
	if len(p) == 0 {
		return Block{}
	}
	return p[len(p)-1]
}

// mix folds a value into a hash. With either held fixed, it is one to one in the other.
func mix(hash, value uint64) uint64 { return scramble(scramble(hash) + value) }

// scramble is a step of the SplitMix64 generator.
func scramble(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
