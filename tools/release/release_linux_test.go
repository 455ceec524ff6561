package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ctperf/ctperf/internal/testenv"
)

const checkout = "../.."

// run runs a command in a folder, and returns all that it printed.
func run(t *testing.T, folder string, argv ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), testenv.Program(t, argv[0]), argv[1:]...)
	command.Dir = folder
	printed, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, printed)
	}
	return string(printed)
}

func wantPhrases(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("no %q in:\n%s", phrase, text)
		}
	}
}

func needCheckout(t *testing.T) {
	if testing.Short() {
		t.Skip("builds ctperf")
	}
	if _, err := os.Stat(filepath.Join(checkout, ".git")); err != nil {
		testenv.Missing(t, "a git checkout", err)
	}
}

func generateAndRun(t *testing.T, program string) {
	t.Helper()
	empty := t.TempDir()
	run(t, empty, program, "generate", "--model", "llama-3.1-70b", "--num-prefill-nodes", "1", "--num-decode-nodes", "1", "--ppn", "1",
		"--prefill-tp", "1", "--decode-tp", "1", "--num-user-requests", "2", "--isl-mean", "1000", "--isl-scale", "0", "--results-dir", "llama")
	wantPhrases(t, run(t, empty, program, "sequential", "llama/metadata.yaml", "--scale", "0.001", "--time-scale", "0"), "Verification passed")
}

func TestPackagesWorkOutsideTheCheckout(t *testing.T) {
	needCheckout(t)
	testenv.Program(t, "dpkg-deb")
	dist, root := t.TempDir(), t.TempDir()
	written, err := release(options{source: checkout, output: dist, targets: []target{hostTarget}})
	if err != nil {
		t.Fatal(err)
	}
	archive, deb := written[0], written[1]
	wantPhrases(t, run(t, dist, "sha256sum", "--check", "SHA256SUMS"), ".tar.gz: OK", ".deb: OK")
	wantPhrases(t, run(t, dist, "tar", "-tf", archive), "/bin/ctperf", "/LICENSE", "/examples/prefill-decode.yaml", "/ctperf-lint.1.gz")
	wantPhrases(t, run(t, dist, "dpkg-deb", "--field", deb, "Depends"), "libc6 (>= 2.")
	run(t, dist, "dpkg-deb", "-x", deb, root)
	bin, share := filepath.Join(root, "usr/bin"), filepath.Join(root, "usr/share")
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	t.Setenv("HOME", t.TempDir())

	t.Run("workload", func(t *testing.T) { generateAndRun(t, filepath.Join(bin, "ctperf")) })
	t.Run("version", func(t *testing.T) {
		commit := strings.TrimSpace(run(t, checkout, "git", "rev-parse", "HEAD"))
		_, version, _ := strings.Cut(filepath.Base(archive), "_")
		version, _, _ = strings.Cut(version, "_")
		wantPhrases(t, run(t, root, "ctperf", "version"), "ctperf     v"+version+"\n", "commit     "+commit)
	})
	t.Run("man", func(t *testing.T) {
		page := run(t, share, "man", "-M", filepath.Join(share, "man"), "ctperf-sequential")
		wantPhrases(t, page, "SYNOPSIS", "--transport", "EXAMPLE")
		// Markdown would take <N> for a tag.
		wantPhrases(t, run(t, share, "man", "-M", filepath.Join(share, "man"), "ctperf-generate"), "matrices_<N>ranks")
		pages, _ := filepath.Glob(filepath.Join(share, "man/man1/*"))
		for _, path := range pages {
			if page := run(t, share, "man", "--warnings", "-l", path); strings.Contains(page, "troff:") {
				t.Errorf("%s has faults:\n%s", path, page)
			}
		}
	})
	for _, c := range []struct{ shell, script, want string }{
		{"bash", "source bash-completion/completions/ctperf && complete -p ctperf", "__start_ctperf"},
		{"zsh", "fpath=($PWD/zsh/vendor-completions $fpath); autoload compinit; compinit -u -D; autoload +X _ctperf && echo $_comps[ctperf]", "_ctperf"},
		{"fish", "source fish/vendor_completions.d/ctperf.fish; complete -C 'ctperf seq'", "sequential"},
		{"fish", "source fish/vendor_completions.d/ctperf.fish; complete -C 'ctperf sequential --transport n'", "nixl"},
	} {
		t.Run(c.shell, func(t *testing.T) { wantPhrases(t, run(t, share, c.shell, "-c", c.script), c.want) })
	}
}

func TestInstallFromACloneOutlivesIt(t *testing.T) {
	needCheckout(t)
	source, err := filepath.Abs(checkout)
	if err != nil {
		t.Fatal(err)
	}
	clone, bin := t.TempDir(), t.TempDir()
	run(t, clone, "git", "clone", "--quiet", "--depth=1", "file://"+source, ".")
	commit := strings.TrimSpace(run(t, clone, "git", "rev-parse", "HEAD"))
	t.Setenv("GOBIN", bin)
	// Another folder misses the build cache, and unoptimised code builds sooner.
	run(t, clone, "go", "install", "-buildvcs=true", "-gcflags=./...=-N -l -dwarf=false", "-ldflags=-s -w", "./cmd/ctperf")
	if err := os.RemoveAll(clone); err != nil {
		t.Fatal(err)
	}
	program := filepath.Join(bin, "ctperf")
	wantPhrases(t, run(t, bin, program, "version"), "ctperf     v", commit+"\n", "with cgo")
	generateAndRun(t, program)
}

func TestUnknownTargetIsRefused(t *testing.T) {
	if _, err := parseTargets([]string{"linux/arm64", "plan9/386"}); err == nil || !strings.Contains(err.Error(), "darwin/arm64") {
		t.Errorf("got %v, want the list of targets", err)
	}
}
