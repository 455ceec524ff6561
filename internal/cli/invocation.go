package cli

import (
	"strings"

	"github.com/ctperf/ctperf/internal/text"
	"github.com/ctperf/ctperf/report"
)

// recordInvocation puts into a report what only the command knows.
func (a *app) recordInvocation(r *report.Report, config string) {
	r.Environment.Config, r.Environment.CommandLine = config, commandLine(a.args)
}

// commandLine is the command with its secrets masked.
func commandLine(args []string) []string {
	words := []string{"ctperf"}
	// previous is the flag that the next argument may be the value of.
	previous := ""
	for _, arg := range args {
		flag, value, joined := strings.Cut(arg, "=")
		isFlag := strings.HasPrefix(flag, "--")
		word := redactValue(previous, arg)
		if word == arg && isFlag && joined {
			word = flag + "=" + redactValue(flag, value)
		}
		words, previous = append(words, word), ""
		if isFlag && !joined {
			previous = arg
		}
	}
	return words
}

// redactValue also looks into a back end's parameter and a sweep's variable, which have names of their own.
func redactValue(flag, value string) string {
	if name, setting, found := strings.Cut(value, "="); found && (strings.HasSuffix(flag, "param") || flag == "--vary") {
		return name + "=" + text.Redact(name, setting)
	}
	return text.Redact(flag, value)
}
