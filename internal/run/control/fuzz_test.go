package control

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"net"
	"net/netip"
	"runtime"
	"testing"
	"time"

	"github.com/ctperf/ctperf/internal/run/plan"
	"github.com/ctperf/ctperf/internal/run/scheduler"
	"github.com/ctperf/ctperf/internal/sys/clock"
	"github.com/ctperf/ctperf/internal/sys/memory"
	"github.com/ctperf/ctperf/internal/testenv/corpus"
	"github.com/ctperf/ctperf/internal/transport"
)

// A tape is a connection that reads back what was written to it.
type tape struct {
	net.Conn
	bytes bytes.Buffer
}

func (t *tape) Read(p []byte) (int, error)     { return t.bytes.Read(p) }
func (t *tape) Write(p []byte) (int, error)    { return t.bytes.Write(p) }
func (*tape) SetReadDeadline(time.Time) error  { return nil }
func (*tape) SetWriteDeadline(time.Time) error { return nil }

func record[M any](f *testing.F, messages ...M) (streams [][]byte) {
	for _, message := range messages {
		var wire tape
		conn := NewConn[M, M](&wire)
		if conn.SendBeat(Beat{1, 2, 3, clock.Estimate{At: 4, Offset: -5, Bound: 6, Drift: -7e-6, DriftBound: 8e-6, Missed: 9}}) != nil || conn.Send(message) != nil {
			f.Fatalf("cannot send %+v", message)
		}
		if !bytes.Equal(relay[M](f, wire.bytes.Bytes()), wire.bytes.Bytes()) {
			f.Fatalf("%+v does not survive the wire", message)
		}
		streams = append(streams, wire.bytes.Bytes())
	}
	return append(streams, binary.LittleEndian.AppendUint32(nil, maxMessage))
}

// relay sends on whatever it can receive from a stream.
func relay[M any](t testing.TB, stream []byte) []byte {
	var in, out tape
	in.bytes.Write(stream)
	from, to := NewConn[M, M](&in), NewConn[M, M](&out)
	for {
		message, err := from.Receive(to.SendBeat)
		if err != nil {
			return out.bytes.Bytes()
		}
		if err := to.Send(*message); err != nil {
			t.Fatalf("it received %+v, which cannot be sent: %v", message, err)
		}
	}
}

func checkStream[M any](t *testing.T, stream []byte) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	once := relay[M](t, stream)
	runtime.ReadMemStats(&after)
	// Three bytes of JSON can stand for a whole struct, in a slice that grows.
	if used := after.TotalAlloc - before.TotalAlloc; used > 4<<20+2000*uint64(len(stream)) {
		t.Errorf("%d bytes took %d of memory", len(stream), used)
	}
	if twice := relay[M](t, once); !bytes.Equal(once, twice) {
		t.Errorf("%q came back as %q", once, twice)
	}
}

var sampleOpen = Request{Open: &Open{Transport: "tcp", IP: netip.IPv6Loopback(), Run: 7, Timeout: time.Second, Plan: plan.Rank{
	Buffers: memory.Sizes{4096, 2048}, Sources: memory.Sizes{1024, 512}, Peers: []int{1, 2},
	Steps: []plan.Step{
		{Unit: 0, Owner: true, Lead: &plan.Lead{Owners: 1, Initiators: []int{0}}, Segmentation: plan.Segmentation{Shards: 3}, Flows: []plan.Flow{{Peer: 1, Local: 256, Remote: 512, Bytes: 700}}},
		{Unit: 2, Leader: 2, Op: 1, Local: memory.GPU, Segmentation: plan.Segmentation{Shards: 9}, Flows: []plan.Flow{{Peer: 2, Local: 512, Bytes: 5}}},
	},
	Regions: []plan.ReceiveRegion{
		{Unit: 1, Src: 1, Offset: 1024, Bytes: 3008},
		{Unit: 2, Src: 2, Kind: memory.GPU, Offset: 512, Bytes: 5},
		{Unit: 3, Src: 1, Offset: 1024, Source: 256, Bytes: 100},
	},
}}}

func FuzzOrders(f *testing.F) {
	corpus.Seed(f, record(f, sampleOpen,
		Request{Connect: &Connect{Metadata: [][]byte{{1, 2}, nil}}},
		Request{Go: &scheduler.Round{Units: plan.Range{First: 1, End: 3}, At: time.Hour, WithSleeps: true}},
		Request{Shutdown: &Shutdown{ExitCode: ExitRunFailed, Reason: "lost"}})...)
	f.Fuzz(checkStream[Request])
}

func FuzzReplies(f *testing.F) {
	corpus.Seed(f, record(f,
		Reply{Hello: &Hello{Rank: 1, Fingerprint: Fingerprint{Version: "1", WorldSize: 2}, IP: netip.IPv6Loopback()}},
		Reply{Paths: Paths{Distinct: []transport.Path{{Name: transport.PathTCP}}, Taken: [][]int{{0}}}, Contacts: []Contact{{Step: 1, Took: 5}}},
		Reply{Outcome: Outcome{Timings: []Timing{{PostBegin: 1, Done: []time.Duration{2, 3}}}, Inspection: Inspection{Mismatches: []Mismatch{{Offset: 4}}}}})...)
	f.Fuzz(checkStream[Reply])
}

// Whatever passes the check must keep to the rank's buffers when it is used.
func FuzzCheckedPlan(f *testing.F) {
	sample, err := json.Marshal(sampleOpen)
	if err != nil || sampleOpen.Open.Plan.Check() != nil {
		f.Fatal("the sample is no good plan")
	}
	// Each sample gets variants of its own, and a plan has many numbers.
	corpus.Seed(f, sample, sample, sample, sample)
	f.Fuzz(func(t *testing.T, body []byte) {
		var wire tape
		wire.bytes.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(len(body))), body...))
		request, err := NewConn[Request, Reply](&wire).Receive(nil)
		if err != nil || request.Open == nil || request.Open.Plan.Check() != nil {
			return
		}
		share := &request.Open.Plan
		checkRegions(t, share)
		if share.Overhead()/192 < 1<<16 {
			checkSteps(t, share)
		}
	})
}

// inside is written apart from the check under test, and cannot overflow.
func inside(size, offset, length int64) bool {
	return min(size, offset, length) >= 0 && uint64(offset)+uint64(length) <= uint64(size)
}

func checkSteps(t *testing.T, share *plan.Rank) {
	for _, step := range share.Steps {
		if first, end := share.StepsIn(plan.Range{First: step.Unit, End: step.Unit + 1}); first > end || end > len(share.Steps) {
			t.Errorf("unit %d has the steps %d to %d", step.Unit, first, end)
		}
		for _, flow := range step.Flows {
			next := flow.Local
			for _, descriptor := range step.Transfer(flow).Descriptors {
				if descriptor.Local != next || descriptor.Length == 0 || !inside(share.Buffers[step.Local], descriptor.Local, descriptor.Length) {
					t.Fatalf("%+v has the descriptor %+v in the buffers %v", flow, descriptor, share.Buffers)
				}
				next += descriptor.Length
			}
			if next-flow.Local != flow.Bytes {
				t.Errorf("the descriptors of %+v hold %d bytes", flow, next-flow.Local)
			}
		}
	}
}

func checkRegions(t *testing.T, share *plan.Rank) {
	for _, r := range plan.LiveRegions(share.RegionsIn(plan.Range{End: 1 << 30})) {
		size := share.Buffers[r.Kind]
		if r.From < 0 || r.From >= r.Bytes || !inside(size, r.Offset, r.Bytes) || !inside(size, r.Offset+r.Bytes, plan.GuardSize) {
			t.Errorf("%+v or its guard is outside the buffers %v", r, share.Buffers)
		}
	}
}
