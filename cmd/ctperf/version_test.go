package main

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestVersionAccountsForEachLibrary(t *testing.T) {
	var build buildDescription
	must(t, json.Unmarshal([]byte(ctperf(t, "version", "--format", "json").exits(0).stdout.String()), &build))
	if build.Version == "" || len(build.Libraries) != len(runTimeLibraries) {
		t.Fatalf("got %+v", build)
	}
	text := ctperf(t, "--version").exits(0).stdout.String()
	for _, library := range build.Libraries {
		if (library.Found == "") == (library.Error == "") || !strings.Contains(text, library.Name) {
			t.Errorf("got %+v, and as text:\n%s", library, text)
		}
	}
}

func TestVersionOutlastsALibraryThatHangs(t *testing.T) {
	got := findLibraries([]runTimeLibrary{
		{"stuck", func() (string, error) { <-t.Context().Done(); return "", nil }},
		{"absent", func() (string, error) { return "", errors.New("no such file") }},
		{"present", func() (string, error) { return "1.2", nil }},
	}, 500*time.Millisecond)
	want := []libraryStatus{{Name: "absent", Error: "no such file"}, {Name: "present", Found: "1.2"}}
	if !strings.Contains(got[0].Error, "did not answer") || !slices.Equal(got[1:], want) {
		t.Errorf("got %+v", got)
	}
}
