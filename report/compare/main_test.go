package compare_test

import (
	"testing"

	"github.com/ctperf/ctperf/internal/testenv/testlock"
)

// These tests run a browser.
func TestMain(m *testing.M) { testlock.Shared(m) }
