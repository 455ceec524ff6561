package cli

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/ctperf/ctperf/report"
)

// An activity is what an offline command is busy with.
type activity struct {
	// name is empty while there is nothing to show.
	name string
	// total is 0 if the amount of work is not known.
	done, total int
}

// begin names the next activity. Only an offline command shows it.
func (c *console) begin(name string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.activity = activity{name: name}
}

// advance says how far the activity has come.
func (c *console) advance(done, total int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.activity.done, c.activity.total = done, total
}

func (c *console) drawActivity(elapsed time.Duration) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	switch now := c.activity; {
	case now.name == "":
	case now.total == 0 || now.done == 0:
		c.draw(fmt.Sprintf("%s... %v", now.name, elapsed.Round(time.Second)))
	default:
		c.draw(progressBar(report.Phase(now.name), float64(now.done)/float64(now.total), elapsed))
	}
}

// showActivity redraws the activity on a timer, which an offline command can
// afford. A command that is done by the first tick shows nothing.
func (a *app) showActivity() (stop func()) {
	const redraw = 250 * time.Millisecond
	if !a.console.terminal {
		return func() {}
	}
	// A run that pipes its report to us draws a bar of its own meanwhile.
	if !hasType(os.Stdin, fs.ModeNamedPipe) {
		a.console.begin("loading")
	}
	if file, ok := a.stdout.(*os.File); !ok || !hasType(file, 0) {
		a.stdout = terminalOutput{a.stdout, a.console}
	}
	began, ticker := time.Now(), time.NewTicker(redraw)
	stopping := make(chan struct{})
	go func() {
		for {
			select {
			case <-ticker.C:
				a.console.drawActivity(time.Since(began))
			case <-stopping:
				return
			}
		}
	}()
	return func() {
		stopping <- struct{}{}
		a.console.clear()
	}
}

func hasType(file *os.File, kind fs.FileMode) bool {
	info, err := file.Stat()
	return err == nil && info.Mode().Type() == kind
}

// A terminalOutput is a stdout that may reach the terminal, as through a pager.
// The activity makes way for it.
type terminalOutput struct {
	io.Writer
	console *console
}

func (t terminalOutput) Write(p []byte) (int, error) {
	t.console.begin("")
	t.console.clear()
	return t.Writer.Write(p)
}
