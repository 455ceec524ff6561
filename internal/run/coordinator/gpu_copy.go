package coordinator

import (
	"github.com/ctperf/ctperf/internal/text/advice"
	"github.com/ctperf/ctperf/internal/transport/driver"
	"github.com/ctperf/ctperf/patterns"
)

// checkGPUCopy refuses a choice of copier that could have no effect. It is
// called again once discovery has settled the transport and the memory.
func (c *Coordinator) checkGPUCopy() error {
	switch choice := c.options.GPUCopy; {
	case choice == driver.GPUCopy{}:
	case choice.By != "" && choice.By != driver.ByEngine && choice.By != driver.ByKernel:
		return usagef("--gpu-copy is %q; use %s or %s", choice.By, driver.ByEngine, driver.ByKernel)
	case choice.SMs < 0:
		return usagef("--gpu-copy-sms is %d; give a count above zero", choice.SMs)
	case choice.SMs > 0 && choice.By != driver.ByKernel:
		return usagef("--gpu-copy-sms limits a copy kernel, and the run has none; add --gpu-copy kernel, or drop it")
	case c.driver.Name != "" && !c.driver.CopyKernel:
		return usagef("--gpu-copy has no effect on the transport %s; use --transport ipc with every rank on one host, or drop it", c.driver.Name)
	case !c.sends(patterns.GPU) && !c.sends(patterns.Auto):
		return usagef("--gpu-copy has no effect, as no flow uses GPU memory; drop it, or use %s on a host with a GPU", c.flag(advice.GPUMemory))
	}
	return nil
}
