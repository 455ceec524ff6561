package e2e

import (
	"cmp"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ctperf/ctperf/internal/testenv"
)

// A testbed is a network whose congestion is known: hosts that are network
// namespaces, joined by switches whose ports can be shaped or cut. Nothing in it
// can reach the real host's network. It lasts as long as its test.
type testbed struct {
	Hosts    []*testbedHost
	switches int
	t        testing.TB
}

// A testbedHost has interfaces and a name of its own, and shares all else.
type testbedHost struct {
	namespace
	Name string
}

// newTestbed returns hosts with no network but loopback.
func newTestbed(t testing.TB, hosts int) *testbed {
	t.Helper()
	for _, program := range []string{"unshare", "nsenter", "ip", "tc"} {
		testenv.Program(t, program)
	}
	bed := &testbed{t: t}
	for i := range hosts {
		name := fmt.Sprint("node", i)
		bed.Hosts = append(bed.Hosts, &testbedHost{newNamespace(t, name), name})
	}
	return bed
}

// An ipFamily is a version of IP.
type ipFamily int

// The families.
const (
	ipv4 ipFamily = iota
	ipv6
)

func (f ipFamily) prefix(network, host int) netip.Prefix {
	if f == ipv6 {
		return netip.MustParsePrefix(fmt.Sprintf("fd00:%x::%x/64", network+1, host+1))
	}
	return netip.PrefixFrom(netip.AddrFrom4([4]byte{10, byte(network), byte((host + 1) >> 8), byte(host + 1)}), 16)
}

// A netSwitch joins every host, each by a new interface.
type netSwitch struct {
	// Interface is that interface's name on every host.
	Interface string
	// Ports is indexed by host.
	Ports []*switchPort
}

// A switchPort is where a host is plugged into a switch.
type switchPort struct {
	// IP is the host's address.
	IP     netip.Addr
	name   string
	inside namespace
	host   *testbedHost
}

// AddSwitch adds a network, whose ports are as fast as the processor.
func (bed *testbed) AddSwitch(family ipFamily) *netSwitch {
	bed.t.Helper()
	s := &netSwitch{Interface: fmt.Sprint("eth", bed.switches)}
	inside := newNamespace(bed.t, "switch")
	inside.configure("ip", "link add name br0 up type bridge mcast_snooping 0")
	for i, host := range bed.Hosts {
		prefix := family.prefix(bed.switches, i)
		port := &switchPort{IP: prefix.Addr(), name: fmt.Sprint("port", i), inside: inside, host: host}
		inside.configure("ip", "link add name %[1]s type veth peer name %s netns %d\nlink set dev %[1]s master br0 up", port.name, s.Interface, host.holder)
		// An ipv6 address is of no use while it is checked for duplicates.
		flags := map[ipFamily]string{ipv6: "nodad"}[family]
		host.configure("ip", "address add %s dev %s %s\nlink set dev %[2]s addrgenmode none\nlink set dev %[2]s up", prefix, s.Interface, flags)
		s.Ports = append(s.Ports, port)
	}
	bed.switches++
	return s
}

// A linkRate is in bytes a second, headers included.
type linkRate int64

// mbit is a megabit a second.
const mbit linkRate = 1_000_000 / 8

// portBurst is how many bytes a shaped port that was idle lets through at once.
const portBurst = 128 << 10

// LeastTime is the time that no transfer through a port of this rate can beat.
func (r linkRate) LeastTime(bytes int64) time.Duration {
	return time.Duration(float64(max(0, bytes-portBurst)) / float64(r) * float64(time.Second))
}

// Shape limits every port.
func (s *netSwitch) Shape(rate linkRate) {
	for _, port := range s.Ports {
		port.Shape(rate)
	}
}

// Shape limits what the port delivers to its host, in place of any earlier
// limit. Its queue is deep, so that flows wait for each other and lose nothing.
func (p *switchPort) Shape(rate linkRate) { p.ShapeWithBurst(rate, portBurst) }

// ShapeWithBurst is Shape for flows so short that the usual burst would matter.
func (p *switchPort) ShapeWithBurst(rate linkRate, burst int) {
	const queue = 32 << 20
	p.inside.configure("tc", "qdisc replace dev %s root tbf rate %dbps burst %d limit %d", p.name, rate, burst, queue)
}

// ShapeBothWays makes every port a NIC of a rate in each direction, with a burst
// too small to matter.
func (s *netSwitch) ShapeBothWays(rate linkRate) {
	for host := range s.Ports {
		s.ShapePortBothWays(host, rate)
	}
}

const nicShaper = "qdisc replace dev %s root tbf rate %dbps burst 32768 limit 33554432"

// ShapePortBothWays is ShapeBothWays for one host.
func (s *netSwitch) ShapePortBothWays(host int, rate linkRate) {
	port := s.Ports[host]
	port.inside.configure("tc", nicShaper, port.name, rate)
	port.host.configure("tc", nicShaper, s.Interface, rate)
}

// SplitAt moves the hosts from one on to a second leaf, which an uplink joins to the first.
func (s *netSwitch) SplitAt(host int) {
	inside := s.Ports[0].inside
	inside.configure("ip", "link add name br1 up type bridge mcast_snooping 0\nlink add name up0 type veth peer name up1\n"+
		"link set dev up0 master br0 up\nlink set dev up1 master br1 up")
	for _, port := range s.Ports[host:] {
		inside.configure("ip", "link set dev %s master br1", port.name)
	}
}

// ShapeUplink limits that uplink, in each direction.
func (s *netSwitch) ShapeUplink(rate linkRate) {
	for _, end := range []string{"up0", "up1"} {
		s.Ports[0].inside.configure("tc", nicShaper, end, rate)
	}
}

// SmallWindows holds every TCP connection over IPv4 to a window of 64 KiB, by leaving
// it unscaled. That keeps a port's queue short.
func (s *netSwitch) SmallWindows() {
	for _, port := range s.Ports {
		port.host.Output("sh", "-c", "cd /proc/sys/net/ipv4 && echo 0 >tcp_slow_start_after_idle && echo 0 >tcp_window_scaling")
		port.host.configure("ip", "route replace %s dev %s initcwnd 64 initrwnd 64 quickack 1 congctl reno", netip.PrefixFrom(port.IP, 16).Masked(), s.Interface)
	}
}

// EqualWindows also sends in small bursts. Connections then share a queue evenly,
// as flows do on a lossless fabric.
func (s *netSwitch) EqualWindows() {
	s.SmallWindows()
	for _, port := range s.Ports {
		port.host.configure("ip", "link set dev %s gso_max_segs 4", s.Interface)
	}
}

// Cut drops everything in both directions. The host's link stays up, so only
// a timeout can detect it.
func (p *switchPort) Cut() { p.inside.configure("ip", "link set dev %s nomaster", p.name) }

// Delivered counts the bytes that the port has given its host.
func (p *switchPort) Delivered() int64 {
	t := p.inside.t
	t.Helper()
	text, readErr := os.ReadFile(fmt.Sprintf("/proc/%d/root/sys/class/net/%s/statistics/tx_bytes", p.inside.holder, p.name))
	count, parseErr := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	if err := cmp.Or(readErr, parseErr); err != nil {
		t.Fatal(err)
	}
	return count
}

// clockAhead returns a command prefix that runs a program with a
// monotonic clock that is ahead of the host's by some whole seconds.
func clockAhead(t testing.TB, by time.Duration) []string {
	t.Helper()
	return unshared(t, "time namespaces", "--time", "--monotonic", fmt.Sprint(int64(by/time.Second)))
}

// ownProcesses returns a command prefix that hides all other processes
// from a program, as another host would.
func ownProcesses(t testing.TB) []string {
	t.Helper()
	return unshared(t, "PID namespaces", "--pid", "--mount-proc")
}

func unshared(t testing.TB, feature string, flags ...string) []string {
	t.Helper()
	flags = append(flags, "--fork", "--kill-child")
	if output, err := exec.Command("unshare", append(flags, "true")...).CombinedOutput(); err != nil {
		testenv.Missing(t, feature, fmt.Errorf("%w: %s", err, output))
	}
	return append([]string{"unshare"}, flags...)
}
