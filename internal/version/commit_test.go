package version

import "testing"

func TestAnUntaggedVersionNamesItsCommit(t *testing.T) {
	for version, want := range map[string]string{
		"v0.0.0-20260105100000-0123456789ab":         "0123456789ab",
		"v0.1.1-0.20260105100000-0123456789ab+dirty": "0123456789ab",
		"v0.1.0": "", "v0.1.0-rc.1": "", Unknown: "",
	} {
		if got := commitIn(version); got != want {
			t.Errorf("%s names the commit %q, want %q", version, got, want)
		}
	}
}
