package transport

// A Path is the way that a transfer's bytes take.
type Path struct {
	Name PathName
	// Evidence is the account that a library gave of it, if one chose it, or names the copy kernel.
	Evidence string `json:",omitempty"`
	// Remedy is the likely way off a path that is slow, and empty for any other.
	Remedy string `json:",omitempty"`
}

// A PathName is a kind of path, as the report spells it.
type PathName string

// The kinds of path.
const (
	PathUnknown      PathName = "unknown"
	PathRDMA         PathName = "rdma"
	PathSharedMemory PathName = "shared-memory"
	PathTCP          PathName = "tcp"
	PathCUDAIPC      PathName = "cuda-ipc"
	// PathPinnedHost is a GPU's own copy to or from host memory.
	PathPinnedHost PathName = "pinned-host"
	// PathEmulated is messages that the target's CPU copies into place.
	PathEmulated PathName = "emulated"
	// PathStaged is GPU memory that travels through a buffer on the way.
	PathStaged PathName = "staged"
)

// KnownPaths lists every kind but PathUnknown.
var KnownPaths = []PathName{PathRDMA, PathCUDAIPC, PathSharedMemory, PathPinnedHost, PathTCP, PathEmulated, PathStaged}

// An Await serves a transport until a condition holds, or fails.
type Await func(holds func() bool) error
