package cli

import (
	"cmp"
	"fmt"
	"io"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/ctperf/ctperf/internal/version"
)

// A buildDescription is what `ctperf version` prints.
type buildDescription struct {
	Version   string          `json:"version"`
	Commit    string          `json:"commit,omitempty"`
	Modified  bool            `json:"modified"`
	Go        string          `json:"go_version"`
	OS        string          `json:"os"`
	Arch      string          `json:"arch"`
	Cgo       bool            `json:"cgo"`
	Libraries []libraryStatus `json:"libraries"`
}

// withVersion gives the root the version command, and --version for the same.
func (a *app) withVersion(root *cobra.Command) *cobra.Command {
	var format string
	command := &cobra.Command{
		Use:   "version",
		Short: "Show the version, the commit and the libraries found",
		Long: `Name this build, and look for the libraries that it loads at run time. A missing
library does not change the exit code. ctperf doctor also tries the transports.`,
		Example: `  ctperf version
  ctperf version --format json`,
		Args: takes(0, "no arguments"),
		RunE: func(*cobra.Command, []string) error { return a.printVersion(format) },
	}
	formatFlag(command.Flags(), &format, "text", "json")
	root.AddCommand(command)
	asked := root.Flags().Bool("version", false, "the same as ctperf version")
	root.RunE = func(*cobra.Command, []string) error {
		if *asked {
			return a.printVersion("text")
		}
		return root.Help()
	}
	return root
}

func (a *app) printVersion(format string) error {
	build := buildDescription{
		Version: version.String(), Go: runtime.Version(), OS: runtime.GOOS, Arch: runtime.GOARCH,
		Cgo: version.HasCgo(), Libraries: findLibraries(runTimeLibraries, libraryTimeout),
	}
	build.Commit, build.Modified = version.Commit()
	return printAs(a, format, build, build.writeText)
}

func (b buildDescription) writeText(w io.Writer) {
	row := func(name, value string) { fmt.Fprintf(w, "%-10s %s\n", name, value) }
	commit, cgo := cmp.Or(b.Commit, "not recorded; build in a git checkout with -buildvcs=true"), "without cgo"
	if b.Commit == "" && b.Version != version.Unknown {
		commit = "the one tagged " + b.Version
	}
	if b.Modified {
		commit += ", with changes"
	}
	if b.Cgo {
		cgo = "with cgo"
	}
	row("ctperf", b.Version)
	row("commit", commit)
	row("build", fmt.Sprintf("%s, %s/%s, %s", b.Go, b.OS, b.Arch, cgo))
	for _, library := range b.Libraries {
		row(library.Name, cmp.Or(library.Found, "unavailable: "+library.Error))
	}
}
