package report

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func rocePort(device string, packets, retransmits, marks int64) RDMAPort {
	counters := func(retransmits, marks int64) *RDMACounters {
		return &RDMACounters{
			TxBytes: new(packets * 4096), RxBytes: new(packets * 4), TxPackets: &packets, RxPackets: new(packets / 16),
			Retransmits: &retransmits, ECNMarks: &marks, CNPsSent: new(int64(0)),
		}
	}
	return RDMAPort{
		Host: "node-a", Device: device, Port: 1, LinkLayer: "Ethernet", RateGbps: new(400.0),
		Isolated: counters(0, 0), Workload: counters(retransmits, marks),
	}
}

func TestRDMATableIsTheManuals(t *testing.T) {
	r := passedReport()
	r.RDMA = []RDMAPort{rocePort("mlx5_0", 1<<18, 3, 912), rocePort("mlx5_1", 0, 0, 0)}
	manual, err := os.ReadFile("../docs/report.md")
	if err != nil {
		t.Fatal(err)
	}
	if got := strings.Join(r.rdmaLines(), "\n"); !strings.Contains(string(manual), "```\n"+got+"\n```") || !strings.Contains(table(t, r), got) {
		t.Errorf("the manual or the table lacks:\n%s", got)
	}
	if err := validate(t, compileSchema(t), encode(t, r)); err != nil {
		t.Error(err)
	}
}

func TestRDMATableOfManyPorts(t *testing.T) {
	r := passedReport()
	r.RDMA = []RDMAPort{{Host: "bell\a", Device: "unread_0", Port: 1, Workload: &RDMACounters{}}}
	for i := range maxPorts + 2 {
		r.RDMA = append(r.RDMA, rocePort(fmt.Sprint("mlx5_", i), 64, 0, 0))
	}
	r.RDMA = append(r.RDMA, rocePort("congested", 64, 0, 5))
	lines := r.rdmaLines()
	if !strings.Contains(lines[1], "congested:1") || lines[len(lines)-1] != "The JSON report has 4 more busy ports." {
		t.Errorf("the troubled port should lead:\n%s", strings.Join(lines, "\n"))
	}
	// A port that could not be read is not known to be idle.
	if got, want := strings.Join(strings.Fields(lines[3]), " "), `bell\a unread_0:1 - workload - - - - -`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
