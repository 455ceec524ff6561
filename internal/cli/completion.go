package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ctperf/ctperf/internal/input"
	"github.com/ctperf/ctperf/internal/storage"
	"github.com/ctperf/ctperf/internal/study/sweep"
	"github.com/ctperf/ctperf/internal/transport"
	"github.com/ctperf/ctperf/internal/transport/drivers"
	"github.com/ctperf/ctperf/patterns"
	"github.com/ctperf/ctperf/patterns/model"
	"github.com/ctperf/ctperf/patterns/shape"
)

// completeValues tells the shell what each flag takes.
func completeValues(root *cobra.Command) {
	for _, command := range root.Commands() {
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			// It fails only for a flag that is unknown or has a function already.
			_ = command.RegisterFlagCompletionFunc(flag.Name, func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
				return complete(command.Flags(), flag, typed)
			})
		})
	}
}

func complete(flags *pflag.FlagSet, flag *pflag.Flag, typed string) ([]string, cobra.ShellCompDirective) {
	directive, before := cobra.ShellCompDirectiveNoFileComp, ""
	switch kind, _ := pflag.UnquoteUsage(flag); {
	case kind == "folder", flag.Name == "filepath":
		return nil, cobra.ShellCompDirectiveFilterDirs
	case kind == "file", kind == "config", kind == "glob", flag.Name == "model":
		// The shell offers files unless a value matches.
		directive = cobra.ShellCompDirectiveDefault
	case flag.Name == "vary" && strings.Contains(typed, "="):
		// A key takes the values of the flag of its name.
		key, _, _ := strings.Cut(typed, "=")
		if flag = flags.Lookup(key); flag == nil {
			return nil, directive
		}
		before = typed[:strings.LastIndexAny(typed, "=,")+1]
	case flag.Name == "vary":
		directive |= cobra.ShellCompDirectiveNoSpace
	case flag.Name == "require-path":
		before = typed[:strings.LastIndex(typed, ",")+1]
	}
	var matching []string
	for _, value := range valuesOf(flag) {
		if value = before + value; strings.HasPrefix(strings.ToLower(value), strings.ToLower(typed)) {
			matching = append(matching, value)
		}
	}
	return matching, directive
}

// valuesOf lists a flag's values. Most flags name them when they refuse an empty one.
func valuesOf(flag *pflag.Flag) []string {
	if refusal, ok := errors.AsType[*input.ChoiceError](flag.Value.Set("")); ok {
		return refusal.Names
	}
	switch flag.Name {
	case "transport":
		return drivers.Names()
	case "model":
		return model.Presets()
	case "shape":
		return shape.Names()
	case "mem-type":
		return asText(patterns.Host, patterns.GPU)
	case "xfer-op":
		return asText(patterns.Write, patterns.Read)
	case "dtype-size":
		return []string{"1", "2"}
	case "nic-affinity":
		return []string{"near", "far", "none"}
	case "storage-backend":
		return asText(storage.POSIX, storage.GDS, storage.GDSMT)
	case "storage-posix-api":
		return asText(storage.APIAuto, storage.APIAIO, storage.APIUring, storage.APIThreads)
	case "require-path":
		return append(asText(transport.KnownPaths...), "fast")
	case "vary":
		keys := sweep.KeyNames()
		for i := range keys {
			keys[i] += "="
		}
		return keys
	}
	return nil
}

func asText[T ~string](names ...T) (texts []string) {
	for _, name := range names {
		texts = append(texts, string(name))
	}
	return texts
}
