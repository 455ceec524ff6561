package control

import (
	"net/netip"
	"time"

	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/internal/run/scheduler"
	"github.com/ctperf/ctperf/internal/storage"
	"github.com/ctperf/ctperf/internal/sys/clock"
	"github.com/ctperf/ctperf/internal/sys/cuda"
	"github.com/ctperf/ctperf/internal/sys/host"
	"github.com/ctperf/ctperf/internal/sys/rdmastat"
	"github.com/ctperf/ctperf/internal/text/advice"
	"github.com/ctperf/ctperf/internal/transport"
	"github.com/ctperf/ctperf/internal/transport/driver"
	"github.com/ctperf/ctperf/report"
)

// A Request tells a rank what to do next; one field is set. They are listed in
// the order of a run, and each but Shutdown is answered by one Reply.
type Request struct {
	Discover  *Discover        `json:",omitempty"`
	Place     *Place           `json:",omitempty"`
	OpenGPU   *OpenGPU         `json:",omitempty"`
	Open      *Open            `json:",omitempty"`
	Connect   *Connect         `json:",omitempty"`
	Contact   bool             `json:",omitempty"`
	Calibrate bool             `json:",omitempty"`
	SyncClock *SyncClock       `json:",omitempty"`
	Arm       *Arm             `json:",omitempty"`
	Go        *scheduler.Round `json:",omitempty"`
	Collect   *Collect         `json:",omitempty"`
	Trace     bool             `json:",omitempty"`
	Shutdown  *Shutdown        `json:",omitempty"`

	// OpenBarrier comes before the first Loop, which stands for many of Arm, Go and Collect.
	OpenBarrier *OpenBarrier `json:",omitempty"`
	Loop        *Loop        `json:",omitempty"`

	// DiscoverStorage, a path, comes before Open.
	DiscoverStorage string `json:",omitempty"`
	// ReadCounters comes at each change of measured phase.
	ReadCounters *ReadCounters `json:",omitempty"`
	// Close frees all that Open made, so that another Open can follow.
	Close bool `json:",omitempty"`
	// CountNotifications is answered at once, even while another request is not.
	CountNotifications bool `json:",omitempty"`
	// ServeClock has a rank answer its peers' probes at once, until its next request.
	ServeClock bool `json:",omitempty"`

	// Background hands the request to the rank's worker for background traffic,
	// which has its own buffers and connections. Only that takes a Repeat.
	Background bool    `json:",omitempty"`
	Repeat     *Repeat `json:",omitempty"`

	// Clock comes with every request. It is the estimate that all ranks on this
	// rank's clock are to use.
	Clock clock.Estimate `json:",omitzero"`
}

// A Reply is what a rank says. Hello and Failure come unasked. The other
// fields each answer one kind of Request, and the rest get an empty Reply.
type Reply struct {
	Hello *Hello `json:",omitempty"`
	// Failure says why the rank cannot go on.
	Failure string `json:",omitempty"`
	// Broken takes the place of an answer if a Recoverable transport has failed.
	Broken string `json:",omitempty"`

	Capabilities  Capabilities  `json:",omitzero"`  // Discover
	Placed        Placed        `json:",omitzero"`  // Place
	FreeGPUMemory int64         `json:",omitempty"` // OpenGPU
	FabricHandles bool          `json:",omitempty"` // OpenGPU
	Metadata      []byte        `json:",omitempty"` // Open
	Paths         Paths         `json:",omitzero"`  // Trace
	Contacts      []Contact     `json:",omitempty"` // Contact
	RoundTrip     time.Duration `json:",omitempty"` // SyncClock, Collect
	Took          time.Duration `json:",omitempty"` // Open, Connect

	Outcome                            // Collect
	Loop          *LoopOutcome         `json:",omitempty"` // Loop, if the journal is full
	NoBarrier     string               `json:",omitempty"` // OpenBarrier: why it failed
	Notifications *[]NotificationCount `json:",omitempty"` // CountNotifications

	Streams []StreamState `json:",omitempty"` // Repeat: by stream
	// Stalls come with any reply, on the run's clock, if the rank watches for them.
	Stalls []clock.Stall `json:",omitempty"`

	Clock    clock.Estimate      `json:",omitzero"`  // SyncClock
	Counters []rdmastat.Snapshot `json:",omitempty"` // ReadCounters: by port
	Site     storage.Site        `json:",omitzero"`  // DiscoverStorage
	Storage  storage.Facts       `json:",omitzero"`  // Open
}

// Hello is a rank's first message.
type Hello struct {
	Rank        int
	Fingerprint Fingerprint
	Host        host.Facts
	// IP is where peers can reach it.
	IP netip.Addr
	// Unable is set by a rank that joins only to say why it cannot run.
	Unable string `json:",omitempty"`
}

// A Fingerprint is what all ranks of a run must agree on.
type Fingerprint struct {
	Version   string
	WorldSize int
	// Workload and Settings are empty in a rank that read no config itself.
	Workload, Settings string
}

// Discover asks for a rank's capabilities.
type Discover struct {
	GPUs bool
	// Transport, if set, is one whose library the rank should load.
	Transport string
	Backend   driver.Options `json:",omitzero"`
	// Host names the coordinator's host.
	Host string
	// FlagNames are for the advice in the rank's errors, from here on.
	FlagNames advice.Names `json:",omitempty"`
}

// Capabilities answers a Discover.
type Capabilities struct {
	RDMA       RDMA `json:",omitzero"`
	GPUs       []cuda.Device
	CUDADriver string
	// UnseenGPUs counts those of its host that CUDA does not show it, and ToSeeGPUs is the remedy.
	UnseenGPUs int    `json:",omitempty"`
	ToSeeGPUs  string `json:",omitempty"`
	// NoGPU and NoLibrary say why something that was asked for is missing.
	NoGPU, NoLibrary string
	Library          driver.Loaded `json:",omitzero"`
	Variables        []report.Variable
}

// OpenGPU creates a context on a device.
type OpenGPU struct {
	Device int
	// Virtual asks for virtual-memory allocations.
	Virtual bool
}

// Open gives a rank its plan, and has it allocate and register its buffers.
type Open struct {
	Transport string
	Backend   driver.Options `json:",omitzero"`
	GPUCopy   driver.GPUCopy `json:",omitzero"`
	Plan      plan.Rank
	IP        netip.Addr
	NICs      []string `json:",omitempty"`
	// OffRail is set in all ranks of a traffic if any has peers that its rails may not reach.
	OffRail *OffRail `json:",omitempty"`
	// Run is random. It sets this run's payloads and data key apart.
	Run    uint64
	Verify bool
	// Cold is whether to leave first contacts to the workload.
	Cold bool
	// WatchStalls has the rank report the times that it stands still. A short
	// one then does not count as a suspension.
	WatchStalls bool `json:",omitempty"`
	// Recoverable is whether the rank outlives a failure to reach its peers.
	Recoverable bool `json:",omitempty"`
	// Spin is whether the rank has a core to itself.
	Spin bool
	// Timeout limits one transfer.
	Timeout time.Duration
	Storage *Storage `json:",omitempty"`
}

// OffRail lists the peers that a rank only notifies, and does so over TCP.
type OffRail struct{ Peers []int }

// Storage says how and where a rank reads and writes.
type Storage struct {
	Options storage.Options
	Folder  storage.Folder
}

// Connect has a rank connect and prepare its batches.
type Connect struct {
	// Metadata has an entry for each of the plan's Peers.
	Metadata [][]byte
}

// A Contact is the first transfer with a peer by one operation and memory.
type Contact struct {
	// Step and Flow index the rank's plan.
	Step, Flow int
	// Warm is what the same transfer takes later.
	Took, Warm time.Duration
}

// A NotificationCount covers those of the scheduler, to and from one peer.
type NotificationCount struct {
	Peer           int
	Sent, Received int64
}

// SyncClock has a rank probe the run's clock.
type SyncClock struct {
	Probes int
	// Peer, if set, can be asked for the run's time over the transport.
	Peer *int `json:",omitempty"`
}

// Arm has a rank fill its sources and mark its receive regions for some units.
type Arm struct {
	Units plan.Range
	// Pass numbers the fills of a run, from 1.
	Pass uint64
}

// Collect has a rank check and report the armed units, which have all run.
type Collect struct {
	// Heads asks for the first bytes of each flow that is still in place.
	Heads bool
}

// A Timing is one step's instants, on the run's clock.
type Timing struct {
	// Release and Due are known to the leader alone.
	Release, Due       time.Duration                    `json:",omitempty"`
	PostBegin, PostEnd time.Duration                    `json:",omitempty"`
	Done               []time.Duration                  `json:",omitempty"`
	Jobs               [storage.Directions]storage.Span `json:",omitzero"`
	// Offset is what was added to the local instants of the post and of Done.
	Offset time.Duration `json:",omitempty"`
	// Telemetry is the library's own account of the step's requests.
	Telemetry []transport.Telemetry `json:",omitempty"`
}

// MoveTo replaces the Offset.
func (t *Timing) MoveTo(offset time.Duration) {
	shift := offset - t.Offset
	t.PostBegin, t.PostEnd, t.Offset = t.PostBegin+shift, t.PostEnd+shift, offset
	for i := range t.Done {
		t.Done[i] += shift
	}
}

// An Inspection is what a rank found in its receive regions.
type Inspection struct {
	BytesChecked int64
	// Mismatches holds the first few of MismatchCount.
	MismatchCount int
	Mismatches    []Mismatch
	Heads         []Head
}

// A Mismatch is the first wrong byte of a flow, or of the guard after it.
type Mismatch struct {
	Unit, Src int
	// Storage is the direction, if it is a job and no flow.
	Storage   string `json:",omitempty"`
	Offset    int64
	PastEnd   bool
	Want, Got byte
}

// A Head is the start of a flow as it arrived.
type Head struct {
	Unit, Src int
	Bytes     int64
	Data      []byte
}

// Shutdown ends a rank, in whatever it is doing.
type Shutdown struct {
	ExitCode int
	// Reason is one line that says what went wrong, if anything did.
	Reason string `json:",omitempty"`
}

// Paths are the ways that the flows which a rank initiates take.
type Paths struct {
	Distinct []transport.Path
	// Taken indexes Distinct, by step and then by flow.
	Taken [][]int
	// HasRDMA is whether the rank could use an active RDMA port.
	HasRDMA bool
}
