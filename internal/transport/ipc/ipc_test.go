package ipc

import (
	"testing"

	"github.com/ctperf/ctperf/internal/transport/transporttest"
)

func TestConformance(t *testing.T) { transporttest.Run(t, Driver) }
