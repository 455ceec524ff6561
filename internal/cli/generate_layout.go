package cli

import (
	"fmt"

	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/matrix"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/patterns/generate"
	"github.com/ctperf/ctperf/patterns/trace"
)

// layout says what generate made of the flags and files, so that the user can check it.
func (f *generateFlags) layout(d *generate.Deployment, requests []trace.Request, served []patterns.Pattern, totals generate.Totals) []string {
	lines := []string{f.describeModel(d), f.prefill.layout(d.Prefill, 0)}
	if !f.storage.Only {
		lines = append(lines, f.decode.layout(d.Decode, d.Prefill.GPUs))
	}
	lines = append(lines, describeRequests(requests, totals))
	if d.Paging.Tokens > 0 {
		lines = append(lines, f.describePages(d, served, totals.MeanBlocks)...)
	}
	if d.DecodeCache > 0 {
		lines = append(lines, describeDecodeCache(d.Decode, totals))
	}
	return append(lines, f.caveats(d, requests, totals)...)
}

func describeRequests(requests []trace.Request, totals generate.Totals) string {
	line := fmt.Sprintf("requests: %d of %d tokens on average, ", len(requests), totals.InputTokens/int64(len(requests)))
	last := requests[len(requests)-1].Arrival
	if last == 0 {
		return line + "all at once"
	}
	return line + fmt.Sprintf("%s a second for %s", text.Number(float64(len(requests)-1)/last.Seconds()), text.Duration(last))
}

func describeDecodeCache(pool generate.Pool, totals generate.Totals) string {
	line := fmt.Sprintf("decode cache: %s%% of the %d input tokens are there already, and are not sent",
		text.Number(100*float64(totals.CachedTokens)/float64(totals.InputTokens)), totals.InputTokens)
	caches := workersOf(pool)
	if pool.AttentionDP {
		caches *= pool.TP
	}
	if caches > 1 {
		line += fmt.Sprintf("; a request sees only one of the %d caches", caches)
	}
	return line
}

// caveats name what would mislead a reader of this workload's report.
func (f *generateFlags) caveats(d *generate.Deployment, requests []trace.Request, totals generate.Totals) (lines []string) {
	if p := d.Prefill; p.AttentionDP && p.TP > 1 && d.BatchSize == 1 && !f.has("flops-per-gpu") {
		lines = append(lines, fmt.Sprintf("queue times will read too low: each request is timed as if it had all %d prefill GPUs, but attention DP gives it one; "+
			"to time it on one, add --flops-per-gpu %.3g", p.TP, d.FLOPsPerGPU/float64(p.TP)))
	}
	if totals.StartsIncludeQueue {
		lines = append(lines, "here a request starts only when its prefill worker is free, so its queue and end-to-end times leave that wait out")
	}
	tooLong := 0
	for _, r := range requests {
		if f.file.MaxTokens > 0 && r.InputTokens > f.file.MaxTokens {
			tooLong++
		}
	}
	if tooLong > 0 {
		lines = append(lines, fmt.Sprintf("%d of the requests are longer than the max_seq_len of %s, %d; they are sent all the same", tooLong, f.file.path, f.file.MaxTokens))
	}
	return lines
}

func (f *generateFlags) describeModel(d *generate.Deployment) string {
	m := d.Model
	line := fmt.Sprintf("model: %s, %d-bit cache", m.Name, 8*m.ElementSize)
	if f.mtpLayers > 0 {
		line += " with " + text.Count(f.mtpLayers, "MTP layer")
	}
	line += fmt.Sprintf(", %d bytes a token", m.BytesPerToken())
	if long := m.LongBytesPerToken(); long < m.BytesPerToken() {
		line += fmt.Sprintf(" (%d once the windows are full)", long)
	}
	if state := m.StateBytes(); state > 0 {
		line += " and " + matrix.FormatSize(state) + " of state a request"
	}
	return line
}

func (f *generateFlags) describePages(d *generate.Deployment, served []patterns.Pattern, mean bool) []string {
	var bytes, descriptors int64
	flows, bounced := 0, 0
	for i := range served {
		cut := plan.SegmentationOf(&served[i])
		for _, flow := range served[i].Matrix.Flows() {
			bytes, descriptors = bytes+flow.Bytes, descriptors+cut.Fragments(flow.Bytes)
			flows++
			if cut.Bounced(flow.Bytes) {
				bounced++
			}
		}
	}
	if flows == 0 {
		return nil
	}
	p, layers := d.Paging, "one layer"
	if p.SpansLayers {
		layers = "all layers"
	}
	if p.SplitKV {
		layers += ", keys apart from values"
	}
	size := matrix.FormatSize(served[0].BlockSize)
	if mean {
		size = matrix.FormatSize(bytes/descriptors) + " on average"
	}
	lines := []string{fmt.Sprintf("pages: %s of %s; a flow has about %s of %s",
		text.Count(p.Tokens, "token"), layers, text.Count(int((descriptors+int64(flows)/2)/int64(flows)), "descriptor"), size)}
	if p.BounceSize > 0 {
		line := fmt.Sprintf("bounce: %d of %s go through a buffer of %s", bounced, text.Count(flows, "flow"), matrix.FormatSize(p.BounceSize))
		if bounced < flows && f.file.bounceRule != "" {
			line += fmt.Sprintf("; TensorRT-LLM bounces only %s, and --bounce-min-blocks 1 bounces all", f.file.bounceRule)
		} else if bounced < flows {
			line += fmt.Sprintf(", which takes those of %d descriptors or more (--bounce-min-blocks)", p.BounceMinBlocks)
		}
		lines = append(lines, line)
	}
	if few, many := min(d.Prefill.PP, d.Decode.PP), max(d.Prefill.PP, d.Decode.PP); !mean && p.SpansLayers && (d.Model.Layers%many != 0 || many%few != 0) {
		lines = append(lines, "the stages are uneven and a pattern has one block_size, so flows of fewer layers get fewer, larger pages than an engine would send")
	}
	return lines
}
