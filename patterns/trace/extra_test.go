package trace

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestAMooncakeTraceMayHaveOtherFormatsColumns(t *testing.T) {
	for content, wantNote := range map[string]string{
		`{"chat_id":1,"timestamp":0,"input_length":1}` + "\n" + `{"chat_id":2,"timestamp":5,"input_length":2}`: "--trace-time-unit s",
		`{"timestamp":0,"input_length":1}` + "\n" + `{"chat_id":2,"timestamp":5,"input_length":2}`:             "--trace-time-unit s",
		"chat_id,timestamp,input_length\n1,0,1\n2,5,2\n":                                                       "--trace-time-unit s",
		"timestamp,input_length,delay,context_mode\n0,1,none,long\n5,2,-3,short\n":                             "ignored the delay of 2 requests",
		"session_id,timestamp,input_length,delay\na,0,1,none\nb,5,2,high\n":                                    "ignored the delay of 2 requests",
	} {
		path := filepath.Join(t.TempDir(), "t")
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
		got, notes, err := Read([]string{path}, Options{})
		if err != nil || got.Requests[1].Arrival != 5*time.Millisecond || strings.Count(strings.Join(notes, "\n"), wantNote) != 1 {
			t.Errorf("%q: got %v, %q, %v", content, got.Requests, notes, err)
		}
	}
}
