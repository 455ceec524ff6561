package coordinator

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ctperf/ctperf/internal/run/control"
)

// A NotificationPath says how two ranks notify each other if no flow joins them.
type NotificationPath string

// The paths. The zero value is ByRail.
const (
	// ByRail uses TCP between rails that the workload's flows do not join.
	ByRail      NotificationPath = "auto"
	OnTransport NotificationPath = "transport"
	OverTCP     NotificationPath = "tcp"
)

// railName says what the rank's transport is kept to. It is empty if nothing is known.
func (c *Coordinator) railName(m *member) string {
	if rails := m.rails(); len(rails) > 0 {
		return strings.Join(slices.Sorted(slices.Values(rails)), "+")
	}
	settings, _ := c.portSettings(m)
	return settings.ListedBy
}

func (c *Coordinator) railNames() []string {
	names := make([]string, len(c.members))
	for rank, m := range c.members {
		names[rank] = c.railName(m)
	}
	return names
}

// areDisjoint reports whether two names from railName are known to have no port in common.
func areDisjoint(a, b string) bool {
	ports := func(name string) []string {
		return strings.FieldsFunc(name[strings.Index(name, "=")+1:], func(r rune) bool { return r == '+' || r == ',' })
	}
	return a != "" && b != "" && !slices.ContainsFunc(ports(a), func(port string) bool { return slices.Contains(ports(b), port) })
}

// railSets is a union-find of the rails that are known to reach each other.
type railSets map[string]string

func (s railSets) root(rail string) string {
	for {
		parent, joined := s[rail]
		if !joined {
			return rail
		}
		rail = parent
	}
}

func (s railSets) join(a, b string) {
	if a, b = s.root(a), s.root(b); a != b {
		s[a] = b
	}
}

// sameHost is false for two containers of one machine, which share no loopback.
func sameHost(a, b *member) bool {
	return a.Host.Machine == b.Host.Machine && a.Host.Name == b.Host.Name
}

// findOffRailPeers notes, for each rank, the peers to notify over TCP. A fabric
// may be rail-only, and trying is no test: InfiniBand just times out. So the
// transport carries notifications only between rails that it must join anyway.
func (c *Coordinator) findOffRailPeers() error {
	path := cmp.Or(c.options.Notifications, ByRail)
	if c.driver.RDMA == nil && path != ByRail {
		return usagef("--notifications can have no effect, as the transport %s uses no rails; drop it", c.driver.Name)
	} else if c.driver.RDMA == nil || path == OnTransport {
		return nil
	}
	rails, partners := c.railNames(), make([][]int, len(c.members))
	// A flow within a host may have gone by shared memory, and so says nothing of the fabric.
	withinHosts, betweenHosts := railSets{}, railSets{}
	for rank := range c.plan.Ranks {
		for _, region := range c.plan.Ranks[rank].Regions {
			partners[rank], partners[region.Src] = append(partners[rank], region.Src), append(partners[region.Src], rank)
			withinHosts.join(rails[rank], rails[region.Src])
			if !sameHost(c.members[rank], c.members[region.Src]) {
				betweenHosts.join(rails[rank], rails[region.Src])
			}
		}
	}
	for rank, m := range c.members {
		slices.Sort(partners[rank])
		for _, peer := range c.plan.Ranks[rank].Peers {
			sets := betweenHosts
			if sameHost(m, c.members[peer]) {
				sets = withinHosts
			}
			_, hasFlow := slices.BinarySearch(partners[rank], peer)
			if !hasFlow && (path == OverTCP || sets.root(rails[rank]) != sets.root(rails[peer])) {
				m.offRail = append(m.offRail, peer)
				c.anyOffRail = true
			}
		}
	}
	if c.anyOffRail {
		c.result.Environment.Notifications = string(OverTCP)
		c.debug("ranks that no flow joins notify each other over TCP where their rails differ")
	}
	return nil
}

// offRailRequest is nil for the background, whose peers all have flows.
func (c *Coordinator) offRailRequest(t traffic, rank int) *control.OffRail {
	if t.isBackground || !c.anyOffRail {
		return nil
	}
	return &control.OffRail{Peers: c.members[rank].offRail}
}

// transportPeers returns, by rank, the peers that it reaches by the transport itself.
func (c *Coordinator) transportPeers() [][]int {
	peers := make([][]int, len(c.members))
	for rank, m := range c.members {
		peers[rank] = slices.DeleteFunc(slices.Clone(c.plan.Ranks[rank].Peers), func(peer int) bool {
			_, off := slices.BinarySearch(m.offRail, peer)
			return off
		})
	}
	return peers
}

// blameRails adds a possible cause to a rank's failure to reach a peer for the
// first time: a flow that crosses rails. It may be another rank's, since such a
// flow is taken as proof that notifications can cross too.
func (c *Coordinator) blameRails(err error) error {
	failure, failed := errors.AsType[*rankFailure](err)
	if !failed || !c.contacting || c.pairs != nil {
		return err
	}
	rails, rank := c.railNames(), failure.member.Rank
	crosses := func(a, b int) bool { return areDisjoint(rails[a], rails[b]) }
	notifiesAcross := slices.ContainsFunc(c.transportPeers()[rank], func(peer int) bool { return crosses(rank, peer) })
	var cause string
	for p := range c.workload.All() {
		for _, flow := range p.Matrix.Flows() {
			own := flow.Src == rank || flow.Dst == rank
			if !crosses(flow.Src, flow.Dst) || !own && (cause != "" || !notifiesAcross) {
				continue
			}
			cause = fmt.Sprintf("the flow of %q from rank %d (%s) to rank %d (%s) crosses rails; "+
				"if the fabric is rail-only, keep each flow to one rail, or give both ranks a common one", p.Name, flow.Src, rails[flow.Src], flow.Dst, rails[flow.Dst])
			if own {
				return fmt.Errorf("%w; %s", err, cause)
			}
		}
	}
	if cause == "" && notifiesAcross {
		cause = "its notifications cross rails; if the fabric is rail-only, use --notifications tcp"
	} else if cause == "" && rails[rank] != "" {
		cause = fmt.Sprintf("rank %d uses %s", rank, rails[rank])
	} else if cause == "" {
		return err
	}
	return fmt.Errorf("%w; %s", err, cause)
}
