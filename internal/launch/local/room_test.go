package local

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ctperf/ctperf/internal/sys/host"
)

func TestTheTightestLimitIsNamed(t *testing.T) {
	count := func(n int64) string { return fmt.Sprint(n) }
	resources := []resource{
		{10, 0, []host.Limit{{Source: "on the host", Amount: 9000}, {Source: "in the cgroup", Amount: 3000}}, count},
		{2, 8, []host.Limit{{Source: "under ulimit", Amount: 521}}, count},
	}
	if err := checkRoom(256, resources...); err != nil {
		t.Error(err)
	}
	const want = "room for 256 of the 16384 ranks: they need about 32776, with 521 under ulimit; spread them"
	if err := checkRoom(16384, resources...); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
	if err := checkRoom(301, resources[0]); err == nil || !strings.Contains(err.Error(), "3000 in the cgroup") {
		t.Errorf("got %v", err)
	}
}
