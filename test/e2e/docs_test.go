package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/spf13/cobra"

	"github.com/ctperf/ctperf/internal/cli"
)

const repositoryRoot = "../.."

// Every command line that the manual or a help text shows is parsed. It is also
// run, unless it has a program that is not in docPrograms or matches docNeeds.
// So a new line runs by default. The test logs each line with its reason, and
// compares the output that the manual shows with the real one.
var (
	docPrograms = []string{"ctperf", "./ctperf", "echo", "mkdir", "sed", "for", "do", "done"}
	docNeeds    = []struct {
		what    string
		pattern *regexp.Regexp
	}{
		{"a cluster", regexp.MustCompile(`--coordinator|--transport ucx|CTPERF_TOKEN`)},
		{"NIXL", regexp.MustCompile(`--transport nixl|nixl\.json`)},
		{"a GPU", regexp.MustCompile(`profile .*--source gpu|--mem-type cuda`)},
		{"a disk with direct I/O", regexp.MustCompile(`--storage-direct-io`)},
		{"the user's own files", regexp.MustCompile(`deployment\.yaml|deployments/|matrices/|results\.json`)},
		{"a place outside its folder", regexp.MustCompile(`[\s=>"](/|~|\$HOME|\$\{)`)},
	}
)

// docConfig stands in for the reader's config.yaml.
const docConfig = "traffic_pattern: {matrix: [[0, 0, 1M], [0, 0, 1M], [0, 0, 0]]}\n"

var (
	// A block's language, the file that the reader saves it as, and its text.
	docFence = regexp.MustCompile("(?ms)^ *```(\\w*)(?: title=\"(.*?)\")?\n(.*?)^ *```$")
	docWord  = regexp.MustCompile(`#.*|[|;&<>()]+|(?:'[^']*'|"[^"]*"|[^\s|;&<>()'"])+`)
	docLink  = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	// Without these parts, a guide's cluster job runs on this host.
	docCluster = regexp.MustCompile(`mpirun -H \S+ (-x CTPERF_TOKEN )?|--coordinator \S+`)
	// A line of a table's heading is the same in every run.
	docTableHeading = regexp.MustCompile(`^([A-Z]{3,} ?|GB/s ?)+$`)
)

// The output of these commands depends on the machine and its load.
var docVarying = []string{"sequential", "compare", "doctor", "scan"}

// docPages returns the manual's text by path from the repository's root.
func docPages(t *testing.T) map[string]string {
	root := os.DirFS(repositoryRoot)
	paths := []string{"README.md"}
	must(t, fs.WalkDir(root, "docs", func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".md" {
			paths = append(paths, path)
		}
		return err
	}))
	pages := make(map[string]string)
	for _, path := range paths {
		text, err := fs.ReadFile(root, path)
		must(t, err)
		pages[path] = string(text)
	}
	return pages
}

// A shownCommand is a command line, with what the manual shows of its result.
type shownCommand struct {
	line   string
	output []string
	code   int
}

// scriptCommands returns the commands of a shell script.
func scriptCommands(script string) (commands []shownCommand) {
	for line := range strings.Lines(strings.ReplaceAll(script, "\\\n", "")) {
		line = strings.TrimSpace(line)
		if line != "" && line[0] != '#' {
			commands = append(commands, shownCommand{line: line})
		}
	}
	return commands
}

// sessionCommands returns the commands that follow a prompt, each with the
// output below it and the exit code that a following `echo $?` shows.
func sessionCommands(t *testing.T, session string) (commands []shownCommand) {
	for _, entry := range strings.Split("\n"+strings.ReplaceAll(session, "\\\n", ""), "\n$ ")[1:] {
		lines := strings.Split(strings.TrimSpace(entry), "\n")
		if lines[0] != "echo $?" {
			commands = append(commands, shownCommand{line: lines[0], output: lines[1:]})
			continue
		}
		code, err := strconv.Atoi(lines[len(lines)-1])
		must(t, err)
		commands[len(commands)-1].code = code
	}
	return commands
}

// pageCommands returns a page's commands, and the files that it has the reader save.
func pageCommands(t *testing.T, page string) (commands []shownCommand, files fstest.MapFS) {
	files = make(fstest.MapFS)
	for _, block := range docFence.FindAllStringSubmatch(page, -1) {
		switch language, file, text := block[1], block[2], block[3]; {
		case file != "":
			files[file] = &fstest.MapFile{Data: []byte(text)}
		case language == "sh" || language == "bash":
			commands = append(commands, scriptCommands(text)...)
		default:
			commands = append(commands, sessionCommands(t, text)...)
		}
	}
	return commands, files
}

// simpleCommands splits a line into the words of each program that it starts.
func simpleCommands(line string) [][]string {
	commands := [][]string{nil}
	words := docWord.FindAllString(strings.ReplaceAll(line, "; do ", "; do; "), -1)
	for i := 0; i < len(words) && words[i][0] != '#'; i++ {
		switch word, last := words[i], &commands[len(commands)-1]; {
		case word == ">" || word == ">>" || word == "<":
			i++
		case strings.ContainsAny(word[:1], "|;&<>()"):
			commands = append(commands, nil)
		default:
			*last = append(*last, strings.Trim(word, `'"`))
		}
	}
	return slices.DeleteFunc(commands, func(words []string) bool { return len(words) == 0 })
}

// ctperfArguments finds ctperf as the program, or as what a launcher starts.
func ctperfArguments(words []string) (args []string, found bool) {
	at := slices.IndexFunc(words, func(word string) bool { return filepath.Base(word) == "ctperf" })
	launched := slices.Contains([]string{"srun", "mpirun", "torchrun"}, words[0]) || strings.Contains(words[0], "=") && !slices.Contains(words, "go")
	if at == 0 || at > 0 && launched || at == 2 && words[0] == "go" && words[1] == "run" {
		return words[at+1:], true
	}
	return nil, false
}

func docRoot() *cobra.Command { return cli.Commands() }

// parseShown checks a line's commands, flags and values, and returns the names
// of its ctperf commands and what keeps it from running here, if anything.
func parseShown(t *testing.T, line string) (names []string, needs string) {
	for _, words := range simpleCommands(line) {
		if !slices.Contains(docPrograms, words[0]) {
			needs = words[0]
		}
		args, found := ctperfArguments(words)
		if !found {
			continue
		}
		root := docRoot()
		root.InitDefaultHelpCmd()
		root.InitDefaultCompletionCmd()
		command, rest, err := root.Find(args)
		if err == nil {
			command.InitDefaultHelpFlag()
			command.InitDefaultVersionFlag()
			err = command.ParseFlags(rest)
		}
		if err != nil {
			t.Errorf("%s: %v", line, err)
		}
		names = append(names, command.Name())
	}
	for _, need := range docNeeds {
		if need.pattern.MatchString(line) {
			needs = need.what
		}
	}
	return names, needs
}

// followShown runs a page's commands in order, in a folder that looks like a
// checkout after `go build`. It returns the ctperf commands that ran.
func followShown(t *testing.T, commands []shownCommand, files fstest.MapFS) (ran []string) {
	folder := t.TempDir()
	must(t, os.CopyFS(folder, files))
	must(t, os.CopyFS(filepath.Join(folder, "examples"), os.DirFS(filepath.Join(repositoryRoot, "examples"))))
	must(t, os.WriteFile(filepath.Join(folder, "config.yaml"), []byte(docConfig), 0o600))
	must(t, os.Symlink(self(t), filepath.Join(folder, "ctperf")))
	env := []string{"PATH=" + folder + ":" + os.Getenv("PATH"), "CUDA_VISIBLE_DEVICES=", "UCX_NET_DEVICES=lo"}
	for _, shown := range commands {
		names, needs := parseShown(t, shown.line)
		if strings.Contains(shown.line, "mpirun -H") && !slices.Contains(names, "doctor") {
			shown.line = strings.Replace(docCluster.ReplaceAllString(shown.line, ""), "ctperf scan", "ctperf scan --ranks 4 --size 1M", 1)
			names, needs = parseShown(t, shown.line)
		}
		if needs != "" {
			t.Logf("only parsed, since it needs %s: %s", needs, shown.line)
			continue
		}
		t.Logf("run: %s", shown.line)
		p := startProgram(t, env, "bash", "-e", "-o", "pipefail", "-c", `cd "$0"; `+shown.line, folder)
		<-p.done
		expectAsShown(t, p, shown, names)
		ran = append(ran, names...)
	}
	return ran
}

// expectAsShown holds a finished command to the manual. Where the result varies,
// a failure that the manual shows need not recur, and only headings must match.
func expectAsShown(t *testing.T, p *process, shown shownCommand, names []string) {
	varies := slices.ContainsFunc(names, func(name string) bool { return slices.Contains(docVarying, name) })
	code := p.command.ProcessState.ExitCode()
	if excused := varies && code == 0 || isNoise(names, code, p.stderr.String()); !excused {
		p.exits(shown.code)
	}
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	output := p.stderr.String() + p.stdout.String()
	for _, line := range shown.output {
		line = squeeze(line)
		if (!varies || docTableHeading.MatchString(line)) && !strings.Contains(squeeze(output), line) {
			t.Errorf("%s: the manual shows %q, but the output is:\n%s", shown.line, line, output)
		}
	}
}

// isNoise reports whether a busy machine can explain an exit code.
func isNoise(names []string, code int, stderr string) bool {
	return slices.Contains(names, "compare") && (code == 1 || code == 4) || slices.Contains(names, "scan") && code == 1 ||
		slices.Contains(names, "fit") && code == 2 && strings.Contains(stderr, "do not rise clearly")
}

func TestDocsCommands(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the manual's commands")
	}
	leastRun := map[string]int{
		"README.md":                    1,
		"docs/guides/first-run.md":     5,
		"docs/guides/from-kvbench.md":  4,
		"docs/guides/cluster.md":       6,
		"docs/guides/accept.md":        4,
		"docs/guides/choose.md":        5,
		"docs/guides/ci.md":            6,
		"docs/reference/generate.md":   3,
		"docs/reference/regression.md": 3,
	}
	pages := docPages(t)
	for path := range leastRun {
		if pages[path] == "" {
			t.Errorf("%s is gone", path)
		}
	}
	for path, page := range pages {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			commands, files := pageCommands(t, page)
			if ran := followShown(t, commands, files); len(ran) < leastRun[path] {
				t.Errorf("only %v ran; want at least %d commands", ran, leastRun[path])
			}
		})
	}
}

// Each command's help must run that command, with no file of the repository.
func TestDocsHelpExamples(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the examples in the help")
	}
	root := docRoot()
	for _, command := range append(root.Commands(), root) {
		if command.Hidden {
			continue
		}
		t.Run(command.Name(), func(t *testing.T) {
			t.Parallel()
			if strings.Contains(command.Example, "examples/") {
				t.Error("an installed ctperf has no examples folder")
			}
			ran := followShown(t, scriptCommands(command.Example), nil)
			if len(ran) == 0 || command != root && !slices.Contains(ran, command.Name()) {
				t.Errorf("the help needs an example of the command that runs anywhere; this one ran %v:\n%s", ran, command.Example)
			}
		})
	}
}

// headingAnchors returns the anchors that GitHub gives a page's headings.
func headingAnchors(page string) (anchors []string) {
	punctuation := regexp.MustCompile(`[^\pL\pN_ -]`)
	seen := make(map[string]int)
	for line := range strings.Lines(docFence.ReplaceAllString(page, "")) {
		if strings.HasPrefix(line, "#") {
			heading := strings.ToLower(strings.TrimSpace(strings.TrimLeft(line, "#")))
			anchor := strings.ReplaceAll(punctuation.ReplaceAllString(heading, ""), " ", "-")
			seen[anchor]++
			if seen[anchor] > 1 {
				anchor += "-" + strconv.Itoa(seen[anchor]-1)
			}
			anchors = append(anchors, anchor)
		}
	}
	return anchors
}

func TestDocsLinks(t *testing.T) {
	const index = "docs/README.md"
	pages := docPages(t)
	for path, page := range pages {
		if filepath.Base(path) != "README.md" && !strings.Contains(pages[index], "]("+strings.TrimPrefix(path, "docs/")+")") {
			t.Errorf("%s does not list %s", index, path)
		}
		for _, link := range docLink.FindAllStringSubmatch(docFence.ReplaceAllString(page, ""), -1) {
			if strings.Contains(link[1], "://") {
				continue
			}
			file, anchor, _ := strings.Cut(link[1], "#")
			target := path
			if file != "" {
				target = filepath.Join(filepath.Dir(path), file)
			}
			if _, err := os.Stat(filepath.Join(repositoryRoot, target)); err != nil {
				t.Errorf("%s links to %s: %v", path, link[1], err)
			} else if anchor != "" && !slices.Contains(headingAnchors(pages[target]), anchor) {
				t.Errorf("%s links to %s, which has no such heading", path, link[1])
			}
		}
	}
}
