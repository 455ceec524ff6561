package cli

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// generateModes is a set of the sources that a workload can have.
type generateModes uint8

const (
	randomMode generateModes = 1 << iota
	traceMode
	shapeMode
	logMode
)

// A givenFlag is a flag as the user wrote it.
type givenFlag struct {
	name, text string
	isSwitch   bool
	modes      generateModes
}

// givenFlags is the command line, in order.
type givenFlags struct{ given []givenFlag }

// group adds flags that apply to some modes. Every flag comes through here, so
// that none can be ignored.
func (g *givenFlags) group(flags *pflag.FlagSet, modes generateModes, define func(*pflag.FlagSet)) {
	members := pflag.NewFlagSet("", pflag.ContinueOnError)
	members.SortFlags = false
	define(members)
	members.VisitAll(func(flag *pflag.Flag) {
		value := flag.Value
		flag.Value = &parsedValue{value.Type(), flag.DefValue, func(text string) error {
			g.given = append(g.given, givenFlag{flag.Name, text, flag.NoOptDefVal != "", modes})
			return value.Set(text)
		}}
		flags.AddFlag(flag)
	})
}

func (g *givenFlags) has(name string) bool {
	return slices.ContainsFunc(g.given, func(flag givenFlag) bool { return flag.name == name })
}

func (g *givenFlags) mode() generateModes {
	if g.has("transfer-log") {
		return logMode
	} else if g.has("shape") {
		return shapeMode
	} else if g.has("trace") {
		return traceMode
	}
	return randomMode
}

// check refuses a flag that would have no effect, and asks for those that are missing.
func (g *givenFlags) check(needsDecode bool) error {
	mode := g.mode()
	for _, flag := range g.given {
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
	if mode == logMode {
		return nil
	} else if mode == shapeMode {
		return g.need("--shape", "ranks", "size")
	}
	for _, rule := range [][2]string{{"access-pattern", "page-size"}, {"bounce-size", "page-size"}, {"bounce-min-blocks", "bounce-size"}} {
		if g.has(rule[0]) && !g.has(rule[1]) {
			return g.need("--"+rule[0], rule[1])
		}
	}
	if err := g.checkModel(); err != nil {
		return err
	}
	if !needsDecode {
		return g.need("a deployment", "num-prefill-nodes")
	}
	return g.need("a deployment", "num-prefill-nodes", "num-decode-nodes")
}

func (g *givenFlags) checkModel() error {
	geometry := []string{"hidden-size", "num-layers", "num-heads", "num-kv-heads"}
	first := slices.IndexFunc(geometry, g.has)
	switch {
	case first < 0:
		return g.need("without --shape, generate", "model")
	case g.has("model"):
		return fmt.Errorf("--%s does not apply with --model, which gives the geometry", geometry[first])
	}
	return g.need("a model given by its sizes", geometry...)
}

func (g *givenFlags) need(subject string, names ...string) error {
	if missing := slices.DeleteFunc(slices.Clone(names), g.has); len(missing) > 0 {
		return fmt.Errorf("%s needs --%s", subject, strings.Join(missing, " and --"))
	}
	return nil
}

var plainShellWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// commandLine returns each flag with its value, for a shell. It leaves out the
// folder, so that the files are the same wherever they are written.
func (g *givenFlags) commandLine() []string {
	var line []string
	for _, flag := range g.given {
		switch word := "--" + flag.name; {
		case flag.name == "results-dir":
		case flag.isSwitch && flag.text == "true":
			line = append(line, word)
		case flag.isSwitch:
			line = append(line, word+"="+flag.text)
		case plainShellWord.MatchString(flag.text):
			line = append(line, word+" "+flag.text)
		default:
			line = append(line, word+" '"+strings.ReplaceAll(flag.text, "'", `'\''`)+"'")
		}
	}
	return line
}
