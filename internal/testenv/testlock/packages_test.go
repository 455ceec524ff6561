package testlock

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// These are the signs of each kind of test. A package that has neither sign,
// yet is timed or heavy, should still take the lock.
var (
	timedTest = regexp.MustCompile(`\btime\.Since\(|\bnewTestbed\(`)
	heavyTest = regexp.MustCompile(`/internal/testenv/(softroce|browser)"|/chromedp"|\bexec\.Command\w*\(.*"go"`)
)

// testSources returns the text of each package's test files, by its folder.
func testSources(t *testing.T) map[string]string {
	root := checkoutRoot()
	if root == "" {
		t.Skip("needs the source")
	}
	checkout, sources := os.DirFS(root), make(map[string]string)
	must(t, fs.WalkDir(checkout, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != "." && (entry.Name()[0] == '.' || entry.Name() == "testdata" || entry.Name() == "vendor"):
			return fs.SkipDir
		case !strings.HasSuffix(path, "_test.go"):
			return nil
		}
		text, err := fs.ReadFile(checkout, path)
		sources[filepath.Dir(path)] += string(text)
		return err
	}))
	return sources
}

func TestTimedAndHeavyPackagesTakeTheLock(t *testing.T) {
	const advice = "%s has %q in its tests, so it needs\n\tfunc TestMain(m *testing.M) { testlock.%s(m) }"
	sources := testSources(t)
	if e2e := sources["test/e2e"]; !timedTest.MatchString(e2e) || !heavyTest.MatchString(e2e) {
		t.Fatal("test/e2e is timed and heavy, but shows no sign of it")
	}
	delete(sources, "internal/testenv/testlock")
	for folder, source := range sources {
		if strings.Contains(source, "testlock.Exclusive(") {
			continue
		}
		if sign := timedTest.FindString(source); sign != "" {
			t.Errorf(advice, folder, sign, "Exclusive")
		} else if sign := heavyTest.FindString(source); sign != "" && !strings.Contains(source, "testlock.Shared(") {
			t.Errorf(advice, folder, sign, "Shared")
		}
	}
}
