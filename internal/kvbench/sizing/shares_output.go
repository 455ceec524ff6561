package sizing

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/matrix"
)

// GroupsRecord is what kvcache --groups prints as JSON.
func (s Sizes) GroupsRecord() Record {
	groups := make([]Record, len(s.Shares))
	for i, share := range s.Shares {
		groups[i] = s.shareFields(share)
	}
	return slices.Concat(s.settingFields(), s.amountFields(s.Shares...),
		Record{Number("long_kv_bytes_per_token", s.Model.LongBytesPerToken()), list("groups", groups)})
}

// GroupRows is what kvcache --groups prints as CSV.
func (s Sizes) GroupRows() (rows []Record) {
	for _, share := range s.Shares {
		rows = append(rows, slices.Concat(s.settingFields(), s.shareFields(share)))
	}
	return rows
}

func (s Sizes) settingFields() Record {
	return Record{
		Text("model", s.Model.Name), Text("config_file", s.File), Number("tp_size", s.TP), Number("element_size", s.Model.ElementSize),
		optional("page_size", s.PageSize, s.PageSize > 0), optional("isl", s.ISL, s.ISL > 0), optional("num_requests", s.Requests, s.ISL > 0),
	}
}

func (s Sizes) shareFields(share Share) Record {
	return slices.Concat(Record{
		Text("group", share.Name), Number("num_layers", len(share.Layers)), Text("layers", text.Ranges(share.Layers)), Number("heads", share.Heads),
		Number("entry_bytes", share.EntryBytes(s.Model.ElementSize)), Number("compression", max(1, share.Compression)),
		optional("window", share.Window, share.Window > 0), optional("chunk", share.Chunk, share.Chunk > 0),
		optional("page_bytes", share.PageBytes, s.PageSize > 0),
	}, s.amountFields(share))
}

func (s Sizes) amountFields(shares ...Share) Record {
	a := s.amountsOf(shares...)
	return Record{
		Number("kv_bytes_per_token", a.token), Number("state_bytes", a.state),
		Number("rank_kv_bytes_per_token", a.rankToken), Number("rank_state_bytes", a.rankState),
		optional("cache_bytes", a.cache, s.ISL > 0), optional("rank_cache_bytes", a.rankCache, s.ISL > 0),
	}
}

// WriteGroups writes what kvcache --groups prints as text.
func WriteGroups(w io.Writer, all []Sizes) {
	for i, s := range all {
		if i > 0 {
			fmt.Fprintln(w)
		}
		fmt.Fprintf(w, "%s\n\n", s.summary())
		for _, line := range s.groupGrid().Lines() {
			fmt.Fprintln(w, strings.TrimRight(line, " "))
		}
	}
}

func (s Sizes) summary() string {
	name := s.Model.Name
	if s.File != "" {
		name += " in " + s.File
	}
	summary := fmt.Sprintf("%s: %d bytes a token", text.Printable(name), s.Model.BytesPerToken())
	if long := s.Model.LongBytesPerToken(); long != s.Model.BytesPerToken() {
		summary += fmt.Sprintf(" (%d in a long request)", long)
	}
	if state := s.Model.StateBytes(); state > 0 {
		summary += fmt.Sprintf(" and %s of state a request", matrix.FormatSize(state))
	}
	return summary + fmt.Sprintf(", with %d-bit elements", 8*s.Model.ElementSize)
}

// groupGrid leaves out the columns that would say nothing.
func (s Sizes) groupGrid() text.Grid {
	grid := text.Grid{{"Group", "Layers", "Heads", "Keeps"}}
	var rows []amounts
	for _, share := range s.Shares {
		grid = append(grid, []string{share.Name, strconv.Itoa(len(share.Layers)), strconv.Itoa(share.Heads), s.keeps(share)})
		rows = append(rows, s.amountsOf(share))
	}
	grid, rows = append(grid, []string{"Total", "", "", ""}), append(rows, s.amountsOf(s.Shares...))
	column := func(heading string, shown bool, cell func(amounts) string) {
		if !shown {
			return
		}
		grid[0] = append(grid[0], heading)
		for i, a := range rows {
			grid[i+1] = append(grid[i+1], cell(a))
		}
	}
	hasState, onRank := s.Model.StateBytes() > 0, fmt.Sprintf("TP%d Rank", s.TP)
	column("Bytes/Token", true, func(a amounts) string { return strconv.FormatInt(a.token, 10) })
	column(onRank, s.TP > 1, func(a amounts) string { return strconv.FormatInt(a.rankToken, 10) })
	column("State", hasState, func(a amounts) string { return matrix.FormatSize(a.state) })
	column(onRank, hasState && s.TP > 1, func(a amounts) string { return matrix.FormatSize(a.rankState) })
	column("Cache", s.ISL > 0, func(a amounts) string { return matrix.FormatSize(a.cache) })
	column(onRank, s.ISL > 0 && s.TP > 1, func(a amounts) string { return matrix.FormatSize(a.rankCache) })
	column("Share", s.CacheBytes > 0, func(a amounts) string { return fmt.Sprintf("%.1f%%", 100*float64(a.cache)/float64(s.CacheBytes)) })
	if s.PageSize > 0 {
		grid[0] = append(grid[0], "Page")
		for i, share := range s.Shares {
			grid[i+1] = append(grid[i+1], matrix.FormatSize(share.PageBytes))
		}
	}
	return grid
}

func (s Sizes) keeps(share Share) string {
	var limits []string
	if share.Compression > 1 {
		limits = append(limits, fmt.Sprintf("1 per %d", share.Compression))
	}
	switch {
	case !s.isPaged(share.Group):
		return "state"
	case share.Window > 0:
		limits = append(limits, fmt.Sprintf("last %d", share.Window))
	case share.Chunk > 0:
		limits = append(limits, fmt.Sprintf("chunk %d", share.Chunk))
	case len(limits) == 0:
		return "all"
	}
	return strings.Join(limits, ", ")
}
