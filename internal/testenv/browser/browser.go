// Package browser opens a page in headless Chromium, for tests.
package browser

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/ctperf/ctperf/internal/testenv"
)

// timeout bounds a wait that only a broken page reaches.
const timeout = time.Minute

// Start runs a browser until the test ends.
func Start(t *testing.T) context.Context {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Program(t, "chromium")), chromedp.DisableGPU, chromedp.WSURLReadTimeout(timeout),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		// The browser's own look-ups must not leave the host.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	allocator, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(stop)
	// A browser newer than the library sends events that it cannot decode.
	browser, _ := chromedp.NewContext(allocator, chromedp.WithErrorf(func(string, ...any) {}))
	if err := chromedp.Run(browser); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := chromedp.Cancel(browser); err != nil {
			t.Log("closing the browser:", err)
		}
	})
	return browser
}

// A Tab shows one page. Its test fails if the page throws, breaks its security
// policy or asks for anything beyond its own file.
type Tab struct {
	*testing.T
	ctx context.Context
}

// Open shows a document from a file, in a wide window with the light theme.
func Open(browser context.Context, t *testing.T, document string) Tab {
	t.Helper()
	file := filepath.Join(t.ArtifactDir(), "report.html")
	if err := os.WriteFile(file, []byte(document), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, closeTab := chromedp.NewContext(browser)
	t.Cleanup(closeTab)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	t.Cleanup(cancel)
	page := Tab{t, ctx}
	page.watchForFaults()
	page.Do(chromedp.EmulateViewport(1280, 1400), SystemTheme("light"), chromedp.Navigate("file://"+file))
	return page
}

func (p Tab) watchForFaults() {
	var lock sync.Mutex
	var faults []string
	chromedp.ListenTarget(p.ctx, func(event any) {
		lock.Lock()
		defer lock.Unlock()
		switch e := event.(type) {
		case *runtime.EventExceptionThrown:
			faults = append(faults, e.ExceptionDetails.Error())
		case *log.EventEntryAdded:
			if e.Entry.Level == log.LevelError {
				faults = append(faults, e.Entry.Text)
			}
		case *network.EventRequestWillBeSent:
			if e.Type != network.ResourceTypeDocument || !strings.HasPrefix(e.Request.URL, "file:") {
				faults = append(faults, "a request for "+e.Request.URL)
			}
		}
	})
	p.Cleanup(func() {
		lock.Lock()
		defer lock.Unlock()
		for _, fault := range faults {
			p.Error(fault)
		}
	})
}

// SystemTheme makes the system prefer "light" or "dark".
func SystemTheme(name string) chromedp.Action {
	return emulation.SetEmulatedMedia().WithFeatures([]*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: name}})
}

// Do runs actions, and ends the test if one fails.
func (p Tab) Do(actions ...chromedp.Action) {
	p.Helper()
	if err := chromedp.Run(p.ctx, actions...); err != nil {
		p.Fatal(err)
	}
}

// Evaluate returns the value of a script.
func Evaluate[T any](p Tab, script string) (result T) {
	p.Helper()
	p.Do(chromedp.Evaluate(script, &result))
	return result
}

// Await waits until a script is true.
func (p Tab) Await(condition string) {
	p.Helper()
	for !Evaluate[bool](p, condition) {
		time.Sleep(20 * time.Millisecond)
	}
}

// Query is a script for the first element that a selector matches.
func Query(selector string) string { return fmt.Sprintf("document.querySelector(%q)", selector) }

// Text is what shows of an element, with its white space made single spaces.
func (p Tab) Text(selector string) string {
	p.Helper()
	shown := Evaluate[string](p, fmt.Sprintf("%[1]s.checkVisibility() ? %[1]s.innerText : ''", Query(selector)))
	return strings.Join(strings.Fields(shown), " ")
}

// Shows fails the test unless an element shows each wanted text.
func (p Tab) Shows(selector string, wanted ...string) {
	p.Helper()
	got := p.Text(selector)
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			p.Errorf("%s shows %q, want %q in it", selector, got, want)
		}
	}
}

// Screenshot leaves a picture to look at, under go test -artifacts.
func (p Tab) Screenshot(name string) {
	p.Helper()
	if flag.Lookup("test.artifacts").Value.String() != "true" {
		return
	}
	var picture []byte
	p.Do(chromedp.CaptureScreenshot(&picture))
	if err := os.WriteFile(filepath.Join(p.ArtifactDir(), name+".png"), picture, 0o600); err != nil {
		p.Fatal(err)
	}
}

// Resize sets the size of the window, in pixels.
func (p Tab) Resize(width, height int64) {
	p.Helper()
	p.Do(chromedp.EmulateViewport(width, height))
}

// Count is how many elements a selector matches.
func (p Tab) Count(selector string) int {
	p.Helper()
	return Evaluate[int](p, fmt.Sprintf("document.querySelectorAll(%q).length", selector))
}

// FitsWindow fails the test if the page scrolls sideways.
func (p Tab) FitsWindow() {
	p.Helper()
	if over := Evaluate[int](p, "document.documentElement.scrollWidth - document.documentElement.clientWidth"); over > 0 {
		p.Errorf("the page is %d pixels wider than the window", over)
	}
}
