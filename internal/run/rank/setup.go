package rank

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/ctperf/ctperf/internal/run/bounce"
	"github.com/ctperf/ctperf/internal/run/control"
	"github.com/ctperf/ctperf/internal/sys/clock"
	"github.com/ctperf/ctperf/internal/sys/cuda"
	"github.com/ctperf/ctperf/internal/sys/host"
	"github.com/ctperf/ctperf/internal/sys/memory"
	"github.com/ctperf/ctperf/internal/sys/rdmastat"
	"github.com/ctperf/ctperf/internal/sys/topology"
	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/internal/text/advice"
	"github.com/ctperf/ctperf/internal/transport/driver"
	"github.com/ctperf/ctperf/internal/transport/drivers"
	"github.com/ctperf/ctperf/report"
)

func (w *worker) discover(request *control.Discover) (found control.Capabilities, err error) {
	w.flagNames = request.FlagNames
	if request.GPUs {
		found.GPUs, err = cuda.Devices()
		if err == nil {
			found.CUDADriver, err = cuda.DriverVersion()
		}
		if errors.Is(err, cuda.ErrNoGPU) {
			found.NoGPU = err.Error()
		} else if err != nil {
			return found, fmt.Errorf("%w; %s runs without the GPU", err, w.flagNames.Of(advice.HostMemory))
		}
		if unseen := topology.CountGPUs() - len(found.GPUs); unseen > 0 {
			found.UnseenGPUs, found.ToSeeGPUs = unseen, cuda.RemedyForUnseen(os.LookupEnv, os.DirFS("/"))
		}
	}
	var d driver.Driver
	if request.Transport != "" {
		d, err = drivers.With(request.Transport, request.Backend)
		if err != nil {
			return found, err
		}
		// Loading comes first, since it brings in the site's limits on the ports.
		if d.Library != nil {
			found.Library, err = d.Library.Load(request.Backend)
			if err != nil {
				found.NoLibrary = err.Error()
			}
		}
		found.RDMA, err = discoverRDMA(d)
		if err != nil {
			return found, err
		}
	}
	found.Variables = pathVariables(d, found.Library.Settings)
	return found, nil
}

// pathVariables returns the settings that can change the way bytes take.
func pathVariables(d driver.Driver, fromFiles []report.Variable) (variables []report.Variable) {
	entries := os.Environ()
	for _, v := range fromFiles {
		entries = append(entries, v.Name+"="+v.Value)
	}
	for _, entry := range slices.Sorted(slices.Values(entries)) {
		if name, value, _ := strings.Cut(entry, "="); drivers.Steers(d, name) {
			variables = append(variables, report.Variable{Name: name, Value: text.Redact(name, value)})
		}
	}
	return variables
}

func (w *worker) openGPU(request *control.OpenGPU) (free int64, fabric bool, err error) {
	w.device = request.Device
	if request.Virtual {
		w.gpu, fabric, err = cuda.OpenVirtual(w.device)
	} else {
		w.gpu, err = cuda.Open(w.device)
	}
	if err != nil {
		return 0, false, fmt.Errorf("opening GPU %d: %w", w.device, err)
	}
	free, err = w.gpu.FreeMemory()
	return free, fabric, err
}

func (w *worker) open(request *control.Open) (err error) {
	w.driver, err = drivers.With(request.Transport, request.Backend)
	if err != nil {
		return err
	}
	if err := request.Plan.Check(); err != nil {
		return fmt.Errorf("the coordinator sent a bad plan: %w", err)
	}
	if request.Plan.Stores() != (request.Storage != nil) {
		return errors.New("the coordinator sent a plan that does not fit its storage request")
	}
	if request.Plan.Memory()[memory.GPU] > 0 && w.gpu == nil {
		return errors.New("the coordinator sent a plan for a GPU, and chose none")
	}
	// A key of the run's own keeps a rank of an earlier run off the data ports.
	key := hmac.New(sha256.New, w.config.Key)
	key.Write(binary.LittleEndian.AppendUint64([]byte("data"), request.Run))
	open := w.driver.Open
	if request.OffRail != nil {
		open = driver.Divert(open, drivers.OffRail, request.OffRail.Peers)
	}
	agent, err := open(driver.Config{
		Options: request.Backend, Device: w.device, GPUCopy: request.GPUCopy,
		Rank: w.config.Rank, Peers: len(request.Plan.Peers), Depth: request.Plan.Depth.Flows, Pipeline: request.Plan.Pipeline(),
		Sizes: request.Plan.Registered(), GPU: w.gpu,
		PacksForPeers: len(request.Plan.TargetPacks) > 0, Overlaps: request.Plan.Depth.Patterns > 1, OnlyWrites: request.Plan.OnlyWrites(),
		IP: request.IP, NICs: request.NICs,
		Key: key.Sum(nil), Timeout: connectTimeout(request),
	})
	if err != nil {
		return err
	}
	if w.config.Wrap != nil {
		agent = w.config.Wrap(w.config.Rank, agent)
	}
	w.setUp, w.agent = request, bounce.Wrap(agent, w.config.Rank, request.Plan.Depth.Flows, w.gpu)
	w.setWake(agent.Wake)
	w.buffers, err = openBuffers(w.config.Rank, request, agent, w.device)
	return err
}

func (w *worker) connect(metadata [][]byte) error {
	peers := w.setUp.Plan.Peers
	if len(metadata) != len(peers) {
		return fmt.Errorf("the coordinator sent %d addresses for %d peers", len(metadata), len(peers))
	}
	for i, peer := range peers {
		if err := w.connectTo(peer, metadata[i]); err != nil {
			return err
		}
	}
	if err := w.agent.PrepareTargetPacks(w.setUp.Plan.TargetPacks); err != nil {
		return err
	}
	r, err := newRunner(w.session, w.config.Rank, w.setUp, w.agent)
	if err != nil {
		return err
	}
	r.spin, w.runner = w.setUp.Spin && w.driver.Polled, r
	if w.files != nil {
		r.store = w.files.Store
	}
	if w.setUp.WatchStalls {
		w.stalls = clock.WatchStalls()
	}
	if w.inbox == w.background {
		w.repeater, err = newRepeater(r)
		return err
	}
	w.notifications.Store(r.counts)
	if w.gpu != nil {
		r.gpuWarmUp, err = newGPUWarmUp(w.gpu)
	}
	return err
}

// connectTo fails the run at the timeout even if a library holds the call.
func (w *worker) connectTo(peer int, metadata []byte) error {
	// The transport's own error, if it can give one, says more.
	limit := connectTimeout(w.setUp) + control.BeatInterval
	if w.setUp.Recoverable {
		// This failure is one that the rank cannot survive, so a dial and a handshake may each time out first.
		limit += w.setUp.Timeout + control.Silence
	}
	began, connected := clock.Now(), make(chan struct{})
	defer close(connected)
	go func() {
		for left := limit; left > 0; left = clock.Left(began, limit) {
			select {
			case <-connected:
				return
			case <-time.After(left):
			}
		}
		_ = w.conn.Send(control.Reply{Failure: fmt.Sprintf(
			"connecting to rank %d did not finish within %v; check the path to it, or raise --timeout", peer, limit)})
	}()
	return w.agent.Connect(peer, metadata)
}

// connectTimeout lets the coordinator notice a frozen peer first, if a failure would end the run.
func connectTimeout(request *control.Open) time.Duration {
	if request.Recoverable {
		return request.Timeout
	}
	return max(request.Timeout, control.Silence+control.BeatInterval)
}

// discoverRDMA finds the ports, and gets ready to pin memory if a driver will.
func discoverRDMA(d driver.Driver) (found control.RDMA, err error) {
	found.Ports = rdmastat.ActivePorts()
	for _, port := range found.Ports {
		if port.Openable && d.RDMA != nil && d.RDMA.Settings(os.Getenv).Allows(port.String()) {
			found.Usable = append(found.Usable, port)
		}
	}
	if len(found.Usable) > 0 {
		found.LockLimit, err = host.RaiseLockLimit()
	}
	return found, err
}
