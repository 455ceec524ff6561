package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/ctperf/ctperf/internal/sys/cuda"
	"github.com/ctperf/ctperf/internal/sys/host"
	"github.com/ctperf/ctperf/internal/sys/topology"
	"github.com/ctperf/ctperf/internal/sys/topology/topologytest"
	"github.com/ctperf/ctperf/internal/testenv"
	"github.com/ctperf/ctperf/internal/testenv/softroce"
)

// With this variable set, ctperf discovers the host that a test wrote there.
const simulatedHost = "CTPERF_TEST_HOST"

func init() {
	if root := os.Getenv(simulatedHost); root != "" {
		topologytest.Use(root)
	}
}

// twoSockets simulates a host with one real core on each node. UCX finds none
// of its NICs, and uses shared memory.
func twoSockets(t *testing.T) (env []string, cpus []int) {
	needTransport(t, "ucx")
	cpus = host.Describe().CPUs
	if len(cpus) < 2 {
		t.Skip("needs two cores")
	}
	h := topologytest.TwoSockets()
	h.Nodes[0].CPUs, h.Nodes[1].CPUs = cpus[:1], cpus[1:2]
	for n := range h.NICs {
		h.NICs[n].Name = fmt.Sprintf("sim%d:1", n)
	}
	return []string{simulatedHost + "=" + h.Write(t), "UCX_NET_DEVICES=", "UCX_TLS=all"}, cpus[:2]
}

func exchange(t *testing.T, flags ...string) []string {
	path := config(t, "iters: 2\nisolation_iters: 1\nwarmup_iters: 0\ntraffic_pattern: {mem_type: cpu, matrix: [[0, 64K], [64K, 0]]}")
	return append([]string{"sequential", path, "--json-output-path=-"}, flags...)
}

func TestPlacementOnASimulatedHost(t *testing.T) {
	env, _ := twoSockets(t)
	// An old UCX uses several rails only with its newer protocols.
	env = append(env, "UCX_PROTO_ENABLE=y")
	for flag, want := range map[string]string{
		"--nic-affinity=near":     "node 0: sim0:1 sim1:1; node 1: sim4:1 sim5:1",
		"--nic-affinity=far":      "node 0: sim4:1! sim5:1!; node 1: sim0:1! sim1:1!",
		"--nic-affinity=none":     "; ",
		"--nics=sim6+sim7,sim1:1": "node 1: sim6:1 sim7:1; node 0: sim1:1",
	} {
		p := start(t, env, exchange(t, "--transport=ucx", flag)...).exits(0)
		r := p.report()
		expectComplete(t, r)
		bindings := make([]string, len(r.Ranks))
		for i, rank := range r.Ranks {
			if rank.NUMANode != nil {
				bindings[i] = fmt.Sprintf("node %d:", *rank.NUMANode)
			}
			for _, nic := range rank.NICs {
				bindings[i] += " " + nic.Name
				if nic.Distance == "cross-numa" {
					bindings[i] += "!"
				}
				// UCX names the devices that it was told to use, and lacks.
				if nic.State != "ACTIVE" || *nic.RateGbps != 400 || !strings.Contains(p.stderr.String(), "'"+nic.Name+"'") {
					t.Errorf("%s: %+v\n%s", flag, nic, p.stderr.String())
				}
			}
		}
		if got := strings.Join(bindings, "; "); got != want {
			t.Errorf("%s: %q, want %q", flag, got, want)
		}
		if strings.Contains(p.stderr.String(), "set UCX_MAX_RMA_RAILS=4") != strings.HasSuffix(flag, "ar") {
			t.Errorf("%s says of its spare ports:\n%s", flag, p.stderr.String())
		}
		if strings.Contains(p.stderr.String(), "crosses between nodes") != strings.Contains(want, "!") {
			t.Errorf("%s warns %v", flag, r.Warnings)
		}
	}
}

func TestBindingCoversEveryThread(t *testing.T) {
	env, cpus := twoSockets(t)
	p := start(t, env, exchange(t, "--transport=ucx", "--nics=sim0,sim5", "--iters=1000000", "--debug")...)
	p.reaches("ranks are connected")
	for rank, cpu := range cpus {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", p.rankPIDs()[rank]))
		if len(threads) < 2 {
			t.Errorf("rank %d has the threads %v", rank, threads)
		}
		for _, thread := range threads {
			if status, err := os.ReadFile(thread); err == nil && !strings.Contains(string(status), fmt.Sprintf("Cpus_allowed_list:\t%d\n", cpu)) {
				t.Errorf("%s is not bound to core %d", thread, cpu)
			}
		}
	}
	must(t, p.command.Process.Signal(syscall.SIGINT))
	r := p.exits(130).report()
	if warned(r, "cpu-oversubscribed") || r.Ranks[0].CPUs != 1 {
		t.Errorf("a core for each rank gives %+v and %v", r.Ranks, r.Warnings)
	}
	// Where node 1 exists only in the simulation, the buffers cannot be on it.
	if stderr := p.stderr.String(); len(topology.Nodes()) == 1 && !strings.Contains(stderr, "memory policy") {
		t.Errorf("the refused memory policy goes unsaid:\n%s", stderr)
	}
}

func TestPlacementFlagsAreNeverIgnored(t *testing.T) {
	env, _ := twoSockets(t)
	for _, c := range []struct {
		variable, flags string
		code            int
		phrase          string
	}{
		{"", "--nic-affinity=close", 2, "near, far, none"},
		{"", "--nics=sim0,,sim1", 2, "a name is empty"},
		{"", "--gpus=first", 2, "index"},
		{"", "--gpus=0,1", 2, "no rank uses GPU memory"},
		{"", "--nics=sim0,sim1", 2, "ipc uses no RDMA port"},
		{"", "--transport=tcp --nic-affinity=far", 2, "tcp uses no RDMA port"},
		{"", "--notifications=tcp", 2, "ipc uses no rails"},
		{"", "--nic-affinity=near", 0, "chooses no NIC"},
		{"", "--transport=ucx --nics=sim0,sim9", 3, `names "sim9"`},
		{"UCX_NET_DEVICES=lo", "--transport=ucx --nics=sim0,sim1", 2, "UCX_NET_DEVICES=lo"},
		{"UCX_TLS=sm,tcp", "--transport=ucx --nic-affinity=far", 2, "leaves out RDMA"},
	} {
		start(t, append(slices.Clone(env), strings.Fields(c.variable)...), exchange(t, strings.Fields(c.flags)...)...).exits(c.code, c.phrase)
	}
}

func TestUsersOwnDevicesAreRespected(t *testing.T) {
	env, _ := twoSockets(t)
	p := start(t, append(env, "UCX_NET_DEVICES=lo,sim5:1"), exchange(t, "--transport=ucx")...).exits(0, "'sim5:1'", "left unbound, since NUMA node 1 has fewer of its cores than ranks")
	for _, rank := range p.report().Ranks {
		if len(rank.NICs) != 1 || rank.NICs[0].Name != "sim5:1" || rank.NUMANode != nil {
			t.Errorf("%+v", rank)
		}
	}
}

func TestPlacementFindsASoftRoCEPort(t *testing.T) {
	needTransport(t, "ucx")
	example, err := filepath.Abs("../../examples/prefill-decode.yaml")
	must(t, err)
	guest := softroce.Run(t, "env", "-u", "UCX_NET_DEVICES", asCommand+"=1", self(t), "sequential", example, "--transport=ucx", "--mem-type=cpu",
		"--scale=0.001", "--iters=1", "--isolation-iters=0", "--warmup-iters=0", "--json-output-path=-")
	if guest.ExitCode != 0 || guest.SentPackets == 0 {
		t.Fatalf("exit code %d after %d packets\n%s", guest.ExitCode, guest.SentPackets, guest.Stderr)
	}
	for _, rank := range parseReport(t, guest.Stdout).Ranks {
		if nics := rank.NICs; len(nics) != 1 || nics[0].Name != "rxe0:1" || nics[0].State != "ACTIVE" || nics[0].RateGbps == nil {
			t.Errorf("rank %d has %+v", rank.Rank, nics)
		}
	}
}

func TestPlacementByGPUList(t *testing.T) {
	testenv.NeedGPU(t)
	devices, err := cuda.Devices()
	must(t, err)
	for _, rank := range ctperf(t, exchange(t, "--mem-type=cuda", "--gpus=0,"+devices[0].UUID)...).exits(0).report().Ranks {
		if rank.GPU.UUID != devices[0].UUID || rank.GPU.PCIAddress != topology.Discover(devices[0].UUID).GPUs[0].PCIAddress {
			t.Errorf("rank %d has %+v", rank.Rank, rank.GPU)
		}
	}
	ctperf(t, exchange(t, "--mem-type=cuda", "--gpus=0,999")...).exits(3, `names "999"`)
}

func TestACoordinatorWithNoCoreIsWarnedOf(t *testing.T) {
	testenv.Program(t, "taskset")
	cpus := host.Describe().CPUs
	if len(cpus) < 2 {
		t.Skip("needs two cores")
	}
	for name, c := range map[string]struct {
		flows string
		// The coordinator starts each round of a cold run, as it does across hosts.
		cold, want bool
	}{
		"short transfers":   {"{src: 0, dst: 1, size: 8}, {src: 1, dst: 0, size: 8}", true, true},
		"in loops":          {"{src: 0, dst: 1, size: 8}, {src: 1, dst: 0, size: 8}", false, false},
		"long transfers":    {"{src: 0, dst: 1, size: 64M}, {src: 1, dst: 0, size: 64M}", true, false},
		"rank 0 is passive": {"{src: 1, dst: 0, size: 8}", true, false},
	} {
		path, address := config(t, "{world_size: 2, traffic_pattern: {mem_type: cpu, flows: ["+c.flows+"]}}"), freeAddress(t, "127.0.0.1")
		var ranks []*process
		for rank := range 2 {
			ranks = append(ranks, startProgram(t, []string{fmt.Sprint("RANK=", rank), "WORLD_SIZE=2"},
				"taskset", "--cpu-list", fmt.Sprint(cpus[rank]), self(t), "sequential", path, "--transport=ipc", fmt.Sprint("--cold=", c.cold), "--json-output-path=-", "--coordinator", address))
		}
		jobEnds(ranks, 0)
		if r := ranks[0].report(); warned(r, "coordinator-core") != c.want {
			t.Errorf("%s: the warnings are %v", name, r.Warnings)
		}
	}
}

func TestRanksInTheirOwnUserNamespacesDoNotGetIPC(t *testing.T) {
	rootless := unshared(t, "user namespaces", "--user", "--map-root-user")
	job := func(flags ...string) (ranks []*process) {
		args := slices.Concat(rootless, []string{self(t)}, exchange(t, flags...), []string{"--coordinator", freeAddress(t, "127.0.0.1")})
		for rank := range 2 {
			ranks = append(ranks, startProgram(t, []string{fmt.Sprint("RANK=", rank), "WORLD_SIZE=2"}, args...))
		}
		return ranks
	}
	jobEnds(job("--transport=ipc"), 2, "in one container")
	for _, transport := range []string{"auto", "nixl"} {
		t.Run(transport, func(t *testing.T) {
			if transport != "auto" {
				needTransport(t, transport)
			}
			ranks := job("--transport", transport)
			jobEnds(ranks, 0)
			expectComplete(t, ranks[0].report())
		})
	}
}
