package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"strings"

	"github.com/ctperf/ctperf/internal/launch"
	"github.com/ctperf/ctperf/internal/launch/rendezvous"
	"github.com/ctperf/ctperf/internal/sys/platform"
)

// Options say how the ranks of a job find each other. Each field is a flag.
type Options struct {
	// Coordinator is rank 0's HOST:PORT, and EtcdEndpoints a list with commas.
	Coordinator, EtcdEndpoints string
	// Interface names the network interface for data and for etcd's record.
	Interface string
	// Etcd has only the TLS files.
	Etcd rendezvous.EtcdConfig
}

func (o Options) usesTLS() bool { return o.Etcd.CACert+o.Etcd.Cert+o.Etcd.Key != "" }

// Detect returns nil if ctperf is to start its own ranks.
func (o Options) Detect(notice func(string)) (*launch.Job, error) {
	if err := platform.CheckRunnable(); err != nil {
		return nil, err
	}
	flagged := o.Coordinator+o.EtcdEndpoints+o.Interface != "" || o.usesTLS()
	job, remark, err := launch.Detect(os.Environ(), os.DirFS("/"), flagged)
	switch {
	case err != nil:
		return nil, err
	case job == nil && flagged:
		return nil, errors.New("--coordinator, --interface and the etcd flags are for a rank under a launcher, and there is none; " +
			"set RANK and WORLD_SIZE, or drop them to have ctperf start its own ranks")
	case remark != "":
		notice(remark)
	case job == nil && os.Getenv("NIXL_ETCD_ENDPOINTS") != "":
		notice("NIXL_ETCD_ENDPOINTS is set, but no launcher has given this process a rank: starting the ranks on this host")
	}
	return job, nil
}

func (o Options) etcd(ip netip.Addr) rendezvous.EtcdConfig {
	etcd := o.Etcd
	etcd.Endpoints = strings.FieldsFunc(cmp.Or(o.EtcdEndpoints, os.Getenv("NIXL_ETCD_ENDPOINTS")), func(r rune) bool { return r == ',' || r == ' ' })
	etcd.Namespace, etcd.IP = cmp.Or(os.Getenv("NIXL_ETCD_NAMESPACE"), "/nixl/kvbench"), ip
	return etcd
}

func keyOf(job *launch.Job) []byte { return rendezvous.Key(os.Getenv("CTPERF_TOKEN"), job.ID) }

// point goes by the flags, then by etcd's variable, then by the launcher.
func (o Options) point(job *launch.Job, key []byte, ip netip.Addr) (rendezvous.Point, error) {
	loopback := netip.AddrFrom4([4]byte{127, 0, 0, 1})
	etcd := o.etcd(ip)
	switch {
	case o.Coordinator != "" && (o.EtcdEndpoints != "" || o.usesTLS()):
		return nil, errors.New("--coordinator and the etcd flags are two kinds of rendezvous; give one")
	case o.Coordinator != "":
		return rendezvous.At(o.Coordinator, key)
	case len(etcd.Endpoints) > 0:
		if job.OneHost && !ip.IsValid() {
			etcd.IP = loopback
		}
		return rendezvous.InEtcd(etcd, key)
	case o.usesTLS() || o.EtcdEndpoints != "":
		return nil, errors.New("the etcd flags need an endpoint, in --etcd-endpoints or NIXL_ETCD_ENDPOINTS")
	case job.OneHost:
		return rendezvous.At(rendezvous.JobAddress(loopback.String(), job.ID), key)
	case len(job.OtherHosts) > 0:
		return rendezvous.Among(rendezvous.JobAddress(job.FirstHost, job.ID), job.OtherHosts, key)
	case job.FirstHost != "":
		return rendezvous.At(rendezvous.JobAddress(job.FirstHost, job.ID), key)
	}
	return nil, fmt.Errorf("this is rank %d by %s, which does not give rank 0's address; give --coordinator HOST:PORT with rank 0's host, or --etcd-endpoints",
		job.Rank, job.Launcher)
}

// rendezvousFor returns one with an identity of its own, which keeps a late rank out
// of whatever follows. The IP is that of the Interface, if one is given.
func (o Options) rendezvousFor(job *launch.Job, purpose string) (point rendezvous.Point, key []byte, ip netip.Addr, err error) {
	own := *job
	own.ID += purpose
	if o.Interface != "" {
		if ip, err = rendezvous.InterfaceIP(o.Interface); err != nil {
			return nil, nil, ip, err
		}
	}
	key = keyOf(&own)
	point, err = o.point(&own, key, ip)
	return point, key, ip, err
}
