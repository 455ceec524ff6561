//go:build linux && cgo

package ucx

import (
	"github.com/ctperf/ctperf/internal/transport/transporttest"
	"testing"
)

func TestConformance(t *testing.T) { transporttest.Run(t, Driver) }
