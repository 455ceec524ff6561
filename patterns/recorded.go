package patterns

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/internal/input/yamldoc"
)

// Recorded is what an engine logged when it sent one of a pattern's flows itself.
type Recorded struct {
	// These four show whether a run still moves what the engine did.
	Src, Dst    int
	Bytes       int64
	Descriptors int
	// PrepareMs went on listing the descriptors, and QueueMs on waiting to post them.
	PrepareMs, QueueMs float64
	// TransferMs runs from the post to its completion, as a total latency does.
	TransferMs float64
	// TaskMs spans those three, and the notification that follows.
	TaskMs float64
}

var (
	recordedTimeKeys = []string{"prepare_ms", "queue_ms", "transfer_ms", "task_ms"}
	recordedKeys     = slices.Concat([]string{"src", "dst", "bytes", "descriptors"}, recordedTimeKeys)
	recordedRanks    = countRange{0, input.MaxRanks - 1}
	descriptorsRange = countRange{1, 1 << 40}
)

// times returns the fields in the order of recordedTimeKeys.
func (r *Recorded) times() [4]*float64 {
	return [4]*float64{&r.PrepareMs, &r.QueueMs, &r.TransferMs, &r.TaskMs}
}

// Validate reports the first thing that no engine could have logged.
func (r *Recorded) Validate() error {
	// Each time was rounded on its own.
	const roundingMs = 0.005
	for _, ms := range r.times() {
		if !isFinite(*ms) || *ms < 0 || *ms > float64(input.MaxTime.Milliseconds()) {
			return fmt.Errorf("a recorded time must be from 0 to a year, not %v ms", *ms)
		}
	}
	switch parts := r.PrepareMs + r.QueueMs + r.TransferMs; {
	case r.Src < 0 || r.Dst < 0:
		return errors.New("a recorded rank must be 0 or more")
	case r.Descriptors < 1 || int64(r.Descriptors) > r.Bytes:
		return fmt.Errorf("%d descriptors cannot hold %d bytes", r.Descriptors, r.Bytes)
	case r.TransferMs == 0 || r.TaskMs == 0:
		return errors.New("a recorded transfer and its task must take some time")
	case parts > r.TaskMs+roundingMs:
		return fmt.Errorf("the recorded task took %v ms, which is less than the %.3f ms of its preparing, queueing and transfer", r.TaskMs, parts)
	}
	return nil
}

func checkRecorded(list []Recorded) error {
	seen := map[[2]int]bool{}
	for _, r := range list {
		if err := r.Validate(); err != nil {
			return err
		}
		if seen[[2]int{r.Src, r.Dst}] {
			return fmt.Errorf("the flow from rank %d to rank %d is recorded twice", r.Src, r.Dst)
		}
		seen[[2]int{r.Src, r.Dst}] = true
	}
	return nil
}

func (d *document) decodeRecorded(f field) (list []Recorded) {
	items := d.Expect(f.Value, yaml.SequenceNode, f.Name, "a list with an item for each flow")
	if items == nil {
		return nil
	}
	for _, item := range items.Content {
		if r := d.decodeRecordedFlow(item); r != nil {
			list = append(list, *r)
		}
	}
	if err := checkRecorded(list); err != nil {
		d.Failf(f.Value, "bad-value", "%v", err)
	}
	return list
}

// decodeRecordedFlow returns nil if the item has a mistake.
func (d *document) decodeRecordedFlow(item *yaml.Node) *Recorded {
	mapping := d.Expect(item, yaml.MappingNode, "an item of recorded", "a mapping with "+strings.Join(recordedKeys, ", "))
	if mapping == nil {
		return nil
	}
	var r Recorded
	valid, fields := true, d.Fields(nil, mapping, 0)
	for _, each := range fields {
		valid = d.decodeRecordedKey(each, &r) && valid
	}
	if !valid || d.Exhausted() {
		return nil
	}
	missing := slices.DeleteFunc(slices.Clone(recordedKeys), func(key string) bool {
		return slices.ContainsFunc(fields, func(f field) bool { return f.Name == key })
	})
	if len(missing) > 0 {
		d.Failf(item, "missing-key", "recorded has no %s; give it all of %s", strings.Join(missing, " and no "), strings.Join(recordedKeys, ", "))
		return nil
	}
	if err := r.Validate(); err != nil {
		d.Failf(item, "bad-value", "%v", err)
		return nil
	}
	return &r
}

func (d *document) decodeRecordedKey(f field, r *Recorded) (ok bool) {
	switch i := slices.Index(recordedTimeKeys, f.Name); {
	case i >= 0:
		return yamldoc.Scalar(d.Document, f, r.times()[i], parseMilliseconds)
	case f.Name == "src":
		return yamldoc.Scalar(d.Document, f, &r.Src, recordedRanks.parse)
	case f.Name == "dst":
		return yamldoc.Scalar(d.Document, f, &r.Dst, recordedRanks.parse)
	case f.Name == "descriptors":
		return yamldoc.Scalar(d.Document, f, &r.Descriptors, descriptorsRange.parse)
	case f.Name == "bytes":
		r.Bytes, ok = d.size(f.Value, f.Name)
	default:
		d.unknownKey(f, recordedLevel)
	}
	return ok
}

func parseMilliseconds(key, text string) (float64, error) {
	return parseDecimal(key, text, "a number of milliseconds, like 2.5")
}
