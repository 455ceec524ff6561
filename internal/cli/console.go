package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/report"
)

// A console writes to stderr, with a progress bar if that is a terminal. A
// run's bar is drawn only when the run reports progress: a refresh on a timer, as
// the libraries have, would take a core from a timed window.
type console struct {
	file      *os.File
	terminal  bool
	debugging bool
	// follower is set in ranks that leave findings to rank 0 to print.
	follower bool

	// mutex guards the terminal and what follows.
	mutex        sync.Mutex
	activity     activity
	began, drawn time.Time
	phase        report.Phase
	showing      bool
}

func newConsole(file *os.File) *console {
	return &console{file: file, terminal: term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"}
}

func (c *console) line(message string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.erase()
	fmt.Fprintln(c.file, text.Printable(message))
}

func (c *console) fail(err error) {
	prefix := "ctperf: "
	// Findings keep the form that editors recognise.
	if _, findings := errors.AsType[*patterns.LoadError](err); findings {
		prefix = ""
	}
	for line := range strings.Lines(err.Error()) {
		line = strings.TrimSpace(line)
		if line != "" {
			c.line(prefix + line)
		}
	}
}

func (c *console) finding(line string) {
	if !c.follower {
		c.line(line)
	}
}

func (c *console) Notice(message string) { c.line("ctperf: " + message) }

func (c *console) Warning(w report.Warning) { c.line("ctperf: warning " + w.Code + ": " + w.Message) }

func (c *console) Debug(message string) {
	if c.debugging {
		c.line("ctperf: debug " + message)
	}
}

func (c *console) Progress(phase report.Phase, done, total int) {
	const redraw = 100 * time.Millisecond
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !c.terminal || c.showing && phase == c.phase && time.Since(c.drawn) < redraw {
		return
	}
	c.drawn = time.Now()
	if c.began.IsZero() {
		c.began = c.drawn
	}
	c.phase = phase
	c.draw(progressBar(phase, float64(done)/float64(max(total, 1)), time.Since(c.began)))
}

func (c *console) draw(bar string) {
	c.showing = true
	columns, _, err := term.GetSize(int(c.file.Fd()))
	if err != nil || columns < 2 {
		columns = 80
	}
	// A line that wrapped could not be drawn over.
	fmt.Fprint(c.file, eraseLine, bar[:min(len(bar), columns-1)])
}

const eraseLine = "\r\x1b[K"

func progressBar(phase report.Phase, share float64, elapsed time.Duration) string {
	const width = 30
	return fmt.Sprintf("%-8s [%-*s] %3d%% %v", phase, width, strings.Repeat("=", int(share*width)), int(share*100), elapsed.Round(time.Second))
}

func (c *console) clear() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.erase()
}

func (c *console) erase() {
	if c.showing {
		fmt.Fprint(c.file, eraseLine)
		c.showing = false
	}
}
