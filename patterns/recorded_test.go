package patterns_test

import (
	"strings"
	"testing"

	"github.com/ctperf/ctperf/patterns"
)

const (
	onePair  = "matrix: [[0, 1M], [0, 0]]"
	logged   = "{src: 0, dst: 1, bytes: 1M, descriptors: 16, prepare_ms: 0.25, queue_ms: 0, transfer_ms: 3, task_ms: 3.5}"
	recorded = "recorded: [" + logged + "]"
)

func TestRecordedTimesLoadAndLeaveTheDigestAlone(t *testing.T) {
	w := mustLoad(t, "traffic_pattern: {"+onePair+", "+recorded+"}")
	if got, want := w.Patterns[0].Recorded[0], (patterns.Recorded{Dst: 1, Bytes: 1 << 20, Descriptors: 16, PrepareMs: 0.25, TransferMs: 3, TaskMs: 3.5}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if w.Digest() != mustLoad(t, "traffic_pattern: {"+onePair+"}").Digest() {
		t.Error("the digest changed")
	}
	loaded, warnings, err := w.WithBackground(w)
	if err != nil || loaded.Background[0].Recorded != nil || len(warnings) != 1 {
		t.Errorf("as a background: %v, %v", warnings, err)
	}
}

func TestRecordedTimesMustBePossible(t *testing.T) {
	for _, tc := range []struct{ old, edit, want string }{
		{"task_ms: 3.5", "task_ms: 3.1", "less than the 3.250 ms"},
		{"transfer_ms: 3", "transfer_ms: 0", "must take some time"},
		{"queue_ms: 0", "queue_ms: -1", "from 0 to a year"},
		{"bytes: 1M", "bytes: 8", "16 descriptors cannot hold 8 bytes"},
		{"bytes: 1M, descriptors: 16, ", "", "no bytes and no descriptors"},
		{logged, logged + ", " + logged, "recorded twice"},
		{"task_ms", "task_sec", "task_"},
		{"recorded", "name: a}\nbackground:\n- {" + onePair + ", recorded", "cannot have recorded times"},
	} {
		inFolderWithConfig(t, "traffic_pattern: {"+onePair+", "+strings.Replace(recorded, tc.old, tc.edit, 1)+"}")
		if found := findingsOf(t, "c.yaml"); len(found) != 1 || !strings.Contains(found[0].Message, tc.want) {
			t.Errorf("%s: want %q, got %v", tc.edit, tc.want, found)
		}
	}
}
