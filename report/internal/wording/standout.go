package wording

import (
	"fmt"
	"slices"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

const (
	// standoutFactor is how many times the median sender's time stands out.
	standoutFactor = 2
	// standoutShare is the least that the excess must be of the sender's task time.
	standoutShare = 0.2
)

// A taskPart is one of the three parts of an engine's task.
type taskPart struct {
	name string
	ms   func(report.RecordedSender) float64
	// work is what the part's time should grow with.
	work func(report.RecordedSender) int64
}

func sentBytes(s report.RecordedSender) int64 { return s.Bytes }

var taskParts = []taskPart{
	{"preparing", func(s report.RecordedSender) float64 { return s.PrepareMs }, func(s report.RecordedSender) int64 { return s.Descriptors }},
	{"queueing", func(s report.RecordedSender) float64 { return s.QueueMs }, sentBytes},
	{"transfer", func(s report.RecordedSender) float64 { return s.TransferMs }, sentBytes},
}

func (p taskPart) msPerWork(s report.RecordedSender) float64 {
	return p.ms(s) * float64(s.NumTransfers) / float64(p.work(s))
}

// standingOut has a sentence for each part that some senders were slow in, and marks their ranks.
// A sender must be slow both for a transfer and for its work, so that large or small requests alone do not mark it.
func standingOut(senders []report.RecordedSender) (sentences []string, marked map[int]bool) {
	if len(senders) < 2 {
		return nil, nil
	}
	marked = map[int]bool{}
	for _, part := range taskParts {
		// Of an even number this is the faster one, so that one of two can stand out.
		median := func(figure func(report.RecordedSender) float64) float64 {
			return figure(highestFirst(senders, figure)[len(senders)/2])
		}
		usualMs, usualPerWork := median(part.ms), median(part.msPerWork)
		slow := slices.DeleteFunc(highestFirst(senders, part.ms), func(s report.RecordedSender) bool {
			return part.ms(s) < standoutFactor*usualMs || part.msPerWork(s) < standoutFactor*usualPerWork || part.ms(s)-usualMs < standoutShare*s.TaskMs
		})
		if len(slow) == 0 {
			continue
		}
		sentence := fmt.Sprintf("Rank %d stands out: its recorded %s took %s on average, against %s for a typical sender",
			slow[0].Rank, part.name, text.Milliseconds(part.ms(slow[0])), text.Milliseconds(usualMs))
		if len(slow) > 1 {
			sentence += ", and it was slow on " + text.Count(len(slow)-1, "other rank") + " too"
		}
		sentences = append(sentences, sentence+".")
		for _, s := range slow {
			marked[s.Rank] = true
		}
	}
	return sentences, marked
}
