package e2e

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/ctperf/ctperf/report"
)

const eraseLine = "\r\x1b[K"

// A terminal is the user's side of a pseudo-terminal that a command runs on.
type terminal struct {
	*process
	keyboard *os.File
	screen   syncBuffer
	closed   chan struct{}
}

// onTerminal gives a command a terminal for stdin and stderr and, if asked, stdout.
func onTerminal(t *testing.T, withStdout bool, args ...string) *terminal {
	t.Helper()
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	must(t, err)
	t.Cleanup(func() { _ = keyboard.Close() })
	must(t, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(keyboard.Fd()), unix.TIOCGPTN)
	must(t, err)
	device, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	must(t, err)
	p := newProcess(t, []string{"TERM=xterm"}, append([]string{self(t)}, args...)...)
	p.command.Stdin, p.command.Stderr, p.command.SysProcAttr = device, device, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if withStdout {
		p.command.Stdout = device
	}
	user := &terminal{process: p.start(), keyboard: keyboard, closed: make(chan struct{})}
	must(t, device.Close())
	go func() {
		_, _ = io.Copy(&user.screen, keyboard) // it ends in EIO, when the command does
		close(user.closed)
	}()
	return user
}

func (u *terminal) shows(pattern string) {
	u.t.Helper()
	wanted := regexp.MustCompile(pattern)
	eventually(u.t, pattern, func() bool {
		select {
		case <-u.closed:
			if !wanted.MatchString(u.screen.String()) {
				u.t.Fatalf("it ended before %s: %q", pattern, u.screen.String())
			}
		default:
		}
		return wanted.MatchString(u.screen.String())
	})
}

func (u *terminal) stopsAtCtrlC() {
	u.t.Helper()
	_, err := u.keyboard.WriteString("\x03")
	must(u.t, err)
	u.exits(130)
	<-u.closed
	if screen := u.screen.String(); !strings.HasSuffix(screen, eraseLine+"ctperf: stopped by signal 2 (interrupt)\r\n") {
		u.t.Errorf("the bar did not give way to the message: %q", screen)
	}
}

func namedPipe(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "pipe")
	must(t, syscall.Mkfifo(path, 0o600))
	return path
}

// awaitReader returns a pipe's other end, once the command is reading it.
func awaitReader(t *testing.T, path string) (writer *os.File) {
	eventually(t, "a reader", func() bool {
		writer, _ = os.OpenFile(path, os.O_WRONLY|syscall.O_NONBLOCK, 0)
		return writer != nil
	})
	t.Cleanup(func() { _ = writer.Close() })
	return writer
}

func TestOfflineCommandsShowProgressAndStopWhileLoading(t *testing.T) {
	tests, links := make(map[string]func(*testing.T)), config(t, "nic: 1GB/s")
	for _, line := range []string{
		"generate --model=llama-3.1-8b --prefill-workers=1 --decode-workers=1 --trace=IN --results-dir=OUT",
		"lint IN", "schedule IN", "compare IN IN", "report IN --output=OUT", "fit IN --output=OUT",
		"predict IN --fabric=LINKS --json-output-path=OUT",
		"sweep IN --fabric=LINKS --vary=scale=1,2 --output=OUT",
		"capacity IN --fabric=LINKS --slo=1s --output=OUT",
	} {
		tests[strings.Fields(line)[0]] = func(t *testing.T) {
			folder := t.TempDir()
			reading := func(input string) []string {
				return strings.Fields(strings.NewReplacer("LINKS", links, "IN", input, "OUT", filepath.Join(folder, "out")).Replace(line))
			}
			// Nothing comes through these pipes, so loading lasts until the signal.
			first, second := namedPipe(t), namedPipe(t)
			piped := start(t, []string{"TERM=xterm"}, reading(first)...)
			awaitReader(t, first)
			user := onTerminal(t, false, reading(second)...)
			user.shows(`(loading|checking|generating)\.\.\. \d+s`)
			user.stopsAtCtrlC()
			must(t, piped.command.Process.Signal(syscall.SIGTERM))
			if got := piped.exits(143).stderr.String(); got != "ctperf: stopped by signal 15 (terminated)\n" {
				t.Errorf("with no terminal, stderr has %q", got)
			}
			if got := piped.stdout.String() + user.stdout.String(); got != "" {
				t.Errorf("stdout has %q", got)
			}
			expectFolder(t, folder)
		}
	}
	concurrently(t, tests)
}

func TestProgressGivesWayToTheResult(t *testing.T) {
	input := namedPipe(t)
	user := onTerminal(t, true, "lint", input)
	writer := awaitReader(t, input)
	user.shows("checking")
	_, err := writer.WriteString("0 1K\n1K 0\n")
	must(t, err)
	must(t, writer.Close())
	user.exits(0)
	<-user.closed
	if screen := user.screen.String(); !strings.Contains(screen, eraseLine+input+": 2 ranks") || !strings.HasSuffix(screen, "0 errors, 0 warnings\r\n") {
		t.Errorf("the terminal shows %q", screen)
	}
}

func TestAPredictedSweepShowsItsShareAndKeepsItsPoints(t *testing.T) {
	path := generated(t, "--shape=expert", "--ranks=200", "--size=1G")
	scales := "--vary=scale=1"
	for scale := 2; scale <= 200; scale++ {
		scales += fmt.Sprint(",", scale)
	}
	user := onTerminal(t, false, "sweep", path, "--fabric", config(t, "nic: 1GB/s"), scales, "--format=json")
	user.shows(`sweep +\[[= ]+\] +\d+%`)
	user.stopsAtCtrlC()
	r := user.sweep()
	if interrupted := strings.Count(user.stdout.String(), string(report.StatusInterrupted)); r.Error == "" || len(r.Points) != 200 || interrupted == 0 {
		t.Errorf("got %d points, %d of them interrupted, and the error %q", len(r.Points), interrupted, r.Error)
	}
}

func TestOfflineCommandsStopWhileNobodyReadsTheirOutput(t *testing.T) {
	path := generated(t, "--shape=all-to-all", "--ranks=100", "--size=1M")
	for _, stop := range []string{"signal", "close"} {
		reader, writer, err := os.Pipe()
		must(t, err)
		p := newProcess(t, nil, self(t), "schedule", path)
		p.command.Stdout = writer
		p.start()
		must(t, writer.Close())
		_, err = reader.Read(make([]byte, 1))
		must(t, err)
		if stop == "signal" {
			must(t, p.command.Process.Signal(syscall.SIGTERM))
			p.exits(143, "stopped by signal")
		}
		must(t, reader.Close())
		<-p.done
		// As under `| head`, which needs no complaint.
		if got := p.stderr.String(); stop == "close" && got != "" {
			t.Errorf("a closed pipe gave %q", got)
		}
	}
}

func TestGenerateLeavesNothingIfStoppedWhileWriting(t *testing.T) {
	// On a busy machine the writing may be over before the signal comes.
	eventually(t, "a signal that comes during the writing", func() bool {
		parent := t.TempDir()
		folder := filepath.Join(parent, "a", "b")
		p := ctperf(t, "generate", "--shape=expert", "--ranks=4096", "--size=100", "--results-dir", folder)
		eventually(t, "a first file", func() bool {
			entries, _ := os.ReadDir(folder)
			return len(entries) > 0
		})
		_ = p.command.Process.Signal(syscall.SIGTERM) // it may have ended
		<-p.done
		if _, err := os.Stat(filepath.Join(folder, "metadata.yaml")); err == nil {
			expectFolder(t, folder, "matrix.txt", "metadata.yaml")
			return false
		}
		p.exits(143, "stopped by signal")
		expectFolder(t, parent)
		return true
	})
}
