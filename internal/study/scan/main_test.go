package scan

import (
	"testing"

	"github.com/ctperf/ctperf/internal/testenv/testlock"
)

// These tests keep a core busy, and the benchmark is timed.
func TestMain(m *testing.M) { testlock.Exclusive(m) }
