package trace

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// reusable returns the tokens of each prompt that one unlimited cache holds.
func reusable(t Trace) []int {
	held, tokens := make(map[uint64]bool), make([]int, len(t.Requests))
	for i, prefix := range t.Prefixes {
		for _, block := range prefix {
			// No stop at a miss: a hash alone must vouch for all before it.
			if held[block.Hash] {
				tokens[i] = min(block.End, t.Requests[i].InputTokens)
			}
			held[block.Hash] = true
		}
	}
	return tokens
}

func ends(t Trace) (all [][]int) {
	for _, prefix := range t.Prefixes {
		var list []int
		for _, block := range prefix {
			list = append(list, block.End)
		}
		all = append(all, list)
	}
	return all
}

// hashedRows takes each row's length and ids, as in "600 [1,2]".
func hashedRows(keys string, rows ...string) (content string) {
	for _, row := range rows {
		length, ids, _ := strings.Cut(row, " ")
		content += fmt.Sprintf(`{%s"timestamp":0,"input_length":%s,"output_length":5,"hash_ids":%s}`+"\n", keys, length, ids)
	}
	return content
}

func TestPrefixes(t *testing.T) {
	const inBailian, inSession = `"parent_chat_id":-1,`, `"session_id":"x",`
	for name, c := range map[string]struct {
		content    string
		hashTokens int
		ends       [][]int
		reusable   []int
	}{
		"a shared start": {
			content: hashedRows("", "1024 [1,2]", "1100 [1.0,2.0,3.0]", "1024 [1,4]"),
			ends:    [][]int{{512, 1024}, {512, 1024, 1100}, {512, 1024}}, reusable: []int{0, 1024, 512},
		},
		"a partial block matches only its own length": {
			content: hashedRows("", "600 [1,2]", "1024 [1,2]", "601 [1,2]", "600 [1,2]"),
			ends:    [][]int{{512, 600}, {512, 1024}, {512, 601}, {512, 600}}, reusable: []int{0, 512, 512, 600},
		},
		"equal content after another start": {
			content: hashedRows(inBailian, "32 [1,2]", "32 [3,2]", "32 [2,1]", "40 [3,2,2]"),
			ends:    [][]int{{16, 32}, {16, 32}, {16, 32}, {16, 32, 40}}, reusable: []int{0, 0, 0, 32},
		},
		"a stated size, and ids of any kind": {
			content: hashedRows("", `8 ["x",-7]`, `8 ["x",7]`, "4 [18446744073709551615]", "4 [18446744073709551614]", `8 ["x", -7]`), hashTokens: 4,
			ends: [][]int{{4, 8}, {4, 8}, {4}, {4}, {4, 8}}, reusable: []int{0, 4, 0, 0, 8},
		},
		"one id off, or none": {
			content: hashedRows("", "600 [1]", "512 [1,2]", "600 []", "600 null"),
			ends:    [][]int{{512}, {512}, nil, nil}, reusable: []int{0, 512, 0, 0},
		},
		"a table": {
			content: "input_length,hash_ids\n513,\"[1, 2]\"\n1024,1 3\n",
			ends:    [][]int{{512, 513}, {512, 1024}}, reusable: []int{0, 512},
		},
		"sessions": {
			content:  sessionSample,
			ends:     [][]int{{512, 700, 740}, {512, 520}, {512, 700, 740, 800, 809}, {512, 700, 740, 800, 809, 820}},
			reusable: []int{0, 512, 740, 809},
		},
		"sessions with no hashes": {
			content: "session_id,input_length,output_length\nx,10,2\ny,10,2\nx,5,1\ny,5,1\nx,3,1\n",
			ends:    [][]int{{10, 12}, {10, 12}, {10, 12, 17, 18}, {10, 12}, {10, 12, 17, 18}}, reusable: []int{0, 0, 12, 12, 18},
		},
		"equal turns get different replies": {
			content: hashedRows(inSession, "10 [1]", "10 [2]") + hashedRows(`"session_id":"y",`, "10 [1]", "10 [2]"),
			ends:    [][]int{{10, 15}, {10, 15, 25}, {10, 15}, {10, 15, 25}}, reusable: []int{0, 15, 10, 15},
		},
		"a turn whose ids stop short": {
			content: hashedRows(inSession, "600 [1]", "10 [2]"),
			ends:    [][]int{{512, 600, 605}, {512, 600, 605, 615}}, reusable: []int{0, 605},
		},
		"whole prompts in a session": {
			content: hashedRows(inSession+`"context_mode":"message_array_with_responses",`, "512 [1]", "1024 [1,2]"),
			ends:    [][]int{{512}, {512, 1024}}, reusable: []int{0, 512},
		},
	} {
		got := mustRead(t, c.content, Options{Prefixes: true, HashTokens: c.hashTokens})
		expectEqual(t, name+": ends", ends(got), c.ends)
		expectEqual(t, name+": reusable", reusable(got), c.reusable)
		if plain := mustRead(t, c.content, Options{}); plain.Prefixes != nil || !slices.Equal(plain.Requests, got.Requests) {
			t.Errorf("%s: without prefixes, got %v", name, plain)
		}
	}
}
