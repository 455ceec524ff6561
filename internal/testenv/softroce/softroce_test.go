package softroce

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// An idle device counts nothing, so what other tests find counted is theirs.
func TestRunReportsWhatTheCommandDid(t *testing.T) {
	folder, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	const script = `
		cat /sys/class/infiniband/rxe0/ports/1/state
		pwd
		test -w . || echo read-only
		echo "$1" >"$TMPDIR/note" && cat "$TMPDIR/note" >&2
		exit 7`
	got := Run(t, "sh", "-c", script, "sh", `it's "$quoted"`)
	want := Result{Stdout: "4: ACTIVE\n" + folder + "\nread-only\n", Stderr: `it's "$quoted"` + "\n", ExitCode: 7}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
