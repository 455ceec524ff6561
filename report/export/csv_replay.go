package export

import (
	"strings"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// replayCells have the times that an engine logged for the pattern, and the run's ratio as a whole.
func replayCells(r *report.Report, p *report.Pattern) []cell {
	var prepare, queue, transfer, task, ratio, meanRatio, engineShare *float64
	var differs []string
	if t := p.Recorded; t != nil {
		prepare, queue, transfer, task, ratio = &t.PrepareMs, &t.QueueMs, &t.TransferMs, &t.TaskMs, t.Ratio
	}
	if r.Replay != nil {
		meanRatio, engineShare, differs = r.Replay.Ratio, &r.Replay.EngineShare, r.Replay.Differs
	}
	return []cell{
		{"recorded_prepare_ms", text.NumberCell(prepare)},
		{"recorded_queue_ms", text.NumberCell(queue)},
		{"recorded_transfer_ms", text.NumberCell(transfer)},
		{"recorded_task_ms", text.NumberCell(task)},
		{"recorded_ratio", text.NumberCell(ratio)},
		{"replay_ratio", text.NumberCell(meanRatio)},
		{"replay_engine_share", text.NumberCell(engineShare)},
		{"replay_differs", text.Cell(strings.Join(differs, " "))},
	}
}
