package host

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// FreeThreads returns how many more threads and processes each limit has room for.
// It may leave out one that has room for the number wanted.
func FreeThreads(wanted int64) []Limit {
	var own unix.Rlimit
	// The kernel does not hold root to it.
	if unix.Getrlimit(unix.RLIMIT_NPROC, &own) != nil || os.Getuid() == 0 {
		own.Cur = unix.RLIM_INFINITY
	}
	return freeThreads(os.DirFS("/"), os.Getuid(), int64(min(own.Cur, math.MaxInt64)), wanted)
}

func freeThreads(root fs.FS, user int, userLimit, wanted int64) (free []Limit) {
	var all int64
	_, total, _ := strings.Cut(text(root, "proc/loadavg"), "/")
	_, _ = fmt.Sscan(total, &all) // without it, the limits count as unused
	for _, name := range []string{"threads-max", "pid_max"} {
		if limit, ok := number(root, "proc/sys/kernel/"+name, ""); ok {
			free = append(free, Limit{Source: "left under the sysctl kernel." + name, Amount: max(limit-all, 0)})
		}
	}
	for _, dir := range controlGroups(root) {
		if limit, ok := number(root, dir+"/pids.max", ""); ok {
			used, _ := number(root, dir+"/pids.current", "")
			free = append(free, Limit{Source: "left under pids.max of the cgroup /" + dir, Amount: max(limit-used, 0)})
		}
	}
	// Counting a user's threads reads a file for every process.
	if userLimit-all < wanted {
		free = append(free, Limit{Source: "left under ulimit -u", Amount: max(userLimit-threadsOf(root, user), 0)})
	}
	return free
}

func threadsOf(root fs.FS, user int) (count int64) {
	statuses, _ := fs.Glob(root, "proc/[0-9]*/status")
	for _, status := range statuses {
		if owner, ok := number(root, status, "Uid:"); ok && owner == int64(user) {
			threads, _ := number(root, status, "Threads:")
			count += threads
		}
	}
	return count
}

// FreeFiles returns how many more files this process may open. Go has already
// raised its soft limit to the hard one.
func FreeFiles() []Limit {
	var own unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NOFILE, &own) != nil {
		return nil
	}
	open, _ := os.ReadDir("/proc/self/fd")
	return []Limit{{Source: "left under ulimit -Hn", Amount: max(int64(min(own.Cur, math.MaxInt64))-int64(len(open)), 0)}}
}
