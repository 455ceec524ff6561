package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// check refuses a flag that would have no effect, and asks for those that are missing.
func (f *generateFlags) check() error {
	mode := f.mode()
	for _, flag := range f.given {
		switch {
		case flag.modes&mode != 0:
		case mode == logMode:
			return fmt.Errorf("--%s does not apply with --transfer-log, which gives the transfers themselves", flag.name)
		case flag.modes == logMode:
			return fmt.Errorf("--%s needs --transfer-log", flag.name)
		case flag.modes == shapeMode:
			return fmt.Errorf("--%s needs --shape", flag.name)
		case flag.modes == traceMode && mode == randomMode:
			return fmt.Errorf("--%s needs --trace", flag.name)
		case mode == shapeMode:
			return fmt.Errorf("--%s does not apply with --shape, which has no model and no requests", flag.name)
		default:
			return fmt.Errorf("--%s does not apply with --trace, which gives the lengths and arrivals", flag.name)
		}
	}
	switch mode {
	case logMode:
		return nil
	case shapeMode:
		return f.need("--shape", "ranks", "size")
	default:
		return cmp.Or(f.checkServing(), f.missing(mode == traceMode || f.has("deployment")))
	}
}

func (f *generateFlags) checkServing() error {
	for _, e := range []*endFlags{&f.prefill, &f.decode} {
		if f.has(e.workersFlag()) && f.has(e.nodesFlag()) {
			return fmt.Errorf("--%s and --%s both say how many GPUs %s; keep one", e.workersFlag(), e.nodesFlag(), e.name)
		}
	}
	switch first := slices.IndexFunc(geometryFlags, f.has); {
	case first >= 0 && f.has("model"):
		return fmt.Errorf("--%s does not apply with --model, which gives the geometry", geometryFlags[first])
	case f.has("ppn") && !f.has(f.prefill.nodesFlag()) && !f.has(f.decode.nodesFlag()) && (f.has("deployment") || f.has("trace") || f.has(f.prefill.workersFlag())):
		return errors.New("--ppn counts the GPUs of --num-prefill-nodes and --num-decode-nodes, so it has no effect on workers; drop it")
	case f.has("deployment"):
		return nil
	}
	for _, name := range []string{"access-pattern", "split-kv", "fragmentation", "bounce-size"} {
		if f.has(name) && !f.has("page-size") {
			return f.need("--"+name, "page-size")
		}
	}
	if f.has("bounce-min-blocks") {
		return f.need("--bounce-min-blocks", "bounce-size")
	}
	return nil
}

// geometryFlags together stand for a model.
var geometryFlags = []string{"hidden-size", "num-layers", "num-heads", "num-kv-heads"}

// missing names all that a deployment lacks. A file or a trace that is yet to be
// read may give the workers, so then they are not asked for by themselves.
func (f *generateFlags) missing(unread bool) error {
	var names []string
	if slices.ContainsFunc(geometryFlags, f.has) {
		names = slices.DeleteFunc(slices.Clone(geometryFlags), f.has)
	} else if !f.has("model") && !f.has("deployment") {
		names = []string{"model"}
	}
	if unread && len(names) == 0 {
		return nil
	}
	for _, e := range []*endFlags{&f.prefill, &f.decode} {
		if e.workers == 0 && !f.has(e.nodesFlag()) && (e == &f.prefill || !f.storage.Only) {
			names = append(names, fmt.Sprintf("%s (or --%s)", e.workersFlag(), e.nodesFlag()))
		}
	}
	switch {
	case len(names) == 0:
		return nil
	case f.has("deployment"):
		return fmt.Errorf("generate needs --%s", strings.Join(names, " and --"))
	}
	return fmt.Errorf("generate needs --%s; or give --deployment, --transfer-log or --shape", strings.Join(names, " and --"))
}

func (g *givenFlags) need(subject string, names ...string) error {
	if missing := slices.DeleteFunc(slices.Clone(names), g.has); len(missing) > 0 {
		return fmt.Errorf("%s needs --%s", subject, strings.Join(missing, " and --"))
	}
	return nil
}

// addFiles takes the arguments for more logs or traces, which is what a shell makes of a glob.
func (g *givenFlags) addFiles(flags *pflag.FlagSet, args []string) error {
	flag := "trace"
	if g.mode() == logMode {
		flag = "transfer-log"
	}
	for _, path := range args {
		if !g.has(flag) {
			return fmt.Errorf("generate takes only flags, and got %q", path)
		}
		if err := flags.Set(flag, path); err != nil {
			return err
		}
	}
	return nil
}
