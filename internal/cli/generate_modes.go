package cli

import (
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
