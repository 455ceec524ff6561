package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// A signalError is the cause of a run that a signal stopped.
type signalError struct{ signal syscall.Signal }

func (e signalError) Error() string {
	return fmt.Sprintf("stopped by signal %d (%v)", int(e.signal), e.signal)
}

// repeatWindow is how long a signal may still be a copy of the first, passed on by
// a launcher or sent to the whole group.
const repeatWindow = 2 * time.Second

// watchSignals is watchStopSignals for a command with a report to write.
func watchSignals() (ctx context.Context, stop func()) {
	surviveClosedPipes()
	return watchStopSignals()
}

// surviveClosedPipes makes a write to one fail, and not end the process. Ctrl-C
// also ends a tee behind us, which must not cost the report.
func surviveClosedPipes() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }

// watchStopSignals returns a context that the first signal cancels. A later signal
// kills the process.
func watchStopSignals() (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	// Under nohup, a hang-up stays ignored.
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		defer signal.Stop(signals)
		select {
		case s := <-signals:
			surviveClosedPipes()
			cancel(signalError{s.(syscall.Signal)})
			time.Sleep(repeatWindow)
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil) }
}
