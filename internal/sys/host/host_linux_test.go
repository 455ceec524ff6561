package host

import (
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

func TestLimitsOfBothCgroupVersions(t *testing.T) {
	for name, files := range map[string]map[string]string{
		"v2": {
			"proc/self/cgroup":                  "0::/job/task\n",
			"sys/fs/cgroup/job/task/memory.max": "max\n",
			"sys/fs/cgroup/job/task/cpu.max":    "max 100000\n",
			"sys/fs/cgroup/job/cpu.max":         "150000 100000\n",
			"sys/fs/cgroup/job/memory.max":      "1000\n",
			"sys/fs/cgroup/job/memory.current":  "700\n",
			"sys/fs/cgroup/job/memory.stat":     "inactive_file 150\nactive_file 50\n",
		},
		"v1": {
			"proc/self/cgroup":                                "4:memory:/job\n3:cpu,cpuacct:/job\n",
			"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us":      "-1\n",
			"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us":     "100000\n",
			"sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us":  "75000\n",
			"sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us": "50000\n",
			"sys/fs/cgroup/memory/job/memory.limit_in_bytes":  "1000\n",
			"sys/fs/cgroup/memory/job/memory.usage_in_bytes":  "600\n",
			"sys/fs/cgroup/memory/job/memory.stat":            "total_inactive_file 100\n",
		},
	} {
		root := fstest.MapFS{"proc/meminfo": {Data: []byte("MemFree: 1 kB\nMemAvailable:    8 kB\n")}}
		for path, text := range files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		var amounts []int64
		cpu, memory := limits(root)
		for _, limit := range append(cpu, memory...) {
			amounts = append(amounts, limit.Amount)
		}
		if diff := cmp.Diff([]int64{1500, 8192, 500}, amounts); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestFreeThreadsUnderEachLimit(t *testing.T) {
	root := fstest.MapFS{}
	for path, text := range map[string]string{
		"proc/loadavg":                    "0.10 0.20 0.30 2/100 4242\n",
		"proc/sys/kernel/threads-max":     "5000\n",
		"proc/sys/kernel/pid_max":         "4000\n",
		"proc/self/cgroup":                "0::/job/task\n",
		"sys/fs/cgroup/job/task/pids.max": "max\n",
		"sys/fs/cgroup/job/pids.max":      "512\n",
		"sys/fs/cgroup/job/pids.current":  "12\n",
		"proc/1/status":                   "Uid:\t0\t0\t0\t0\nThreads:\t70\n",
		"proc/2/status":                   "Uid:\t7\t7\t7\t7\nThreads:\t30\n",
	} {
		root[path] = &fstest.MapFile{Data: []byte(text)}
	}
	var amounts []int64
	for _, limit := range freeThreads(root, 7, 200, 150) {
		amounts = append(amounts, limit.Amount)
	}
	if diff := cmp.Diff([]int64{4900, 3900, 500, 170}, amounts); diff != "" {
		t.Error(diff)
	}
}
