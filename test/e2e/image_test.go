package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// imageEnvironment returns the variables that the Dockerfile's last stage sets.
func imageEnvironment(t *testing.T) map[string]string {
	text, err := os.ReadFile(filepath.Join(repositoryRoot, "Dockerfile"))
	must(t, err)
	stages := strings.Split(strings.ReplaceAll(string(text), "\\\n", ""), "\nFROM ")
	variables := make(map[string]string)
	for line := range strings.Lines(stages[len(stages)-1]) {
		if settings, found := strings.CutPrefix(line, "ENV "); found {
			for setting := range strings.FieldsSeq(settings) {
				name, value, _ := strings.Cut(setting, "=")
				variables[name] = value
			}
		}
	}
	return variables
}

// enroot has only the image's variables to go by.
func TestImageAsksForTheDriver(t *testing.T) {
	variables := imageEnvironment(t)
	if got := variables["NVIDIA_VISIBLE_DEVICES"]; got != "all" {
		t.Errorf("with NVIDIA_VISIBLE_DEVICES=%q, enroot does not pass on the job's GPUs", got)
	}
	capabilities := strings.Split(variables["NVIDIA_DRIVER_CAPABILITIES"], ",")
	for capability, library := range map[string]string{"compute": "libcuda", "utility": "NVML"} {
		if !slices.Contains(capabilities, capability) {
			t.Errorf("with the capabilities %q, the container has no %s", capabilities, library)
		}
	}
}

// The libraries are empty files, so the loader names each one that it finds.
func TestImageFindsItsLibraries(t *testing.T) {
	root := t.TempDir()
	libraries := []string{
		"/usr/local/nvidia/lib64/libcuda.so.1", // where GKE mounts it
		"/opt/ucx/lib/libucp.so.0",
		"/opt/ucx/lib/libcufile.so.0",
	}
	for _, library := range libraries {
		must(t, os.MkdirAll(filepath.Dir(root+library), 0o700))
		must(t, os.WriteFile(root+library, nil, 0o600))
	}
	path := root + strings.ReplaceAll(imageEnvironment(t)["LD_LIBRARY_PATH"], ":", ":"+root)
	output := start(t, []string{"LD_LIBRARY_PATH=" + path, "CTPERF_UCX_LIBRARY="}, "version").exits(0).stdout.String()
	for _, library := range libraries {
		// Where CUDA is installed, ctperf goes on to its libcufile, and names only that.
		if strings.Contains(library, "libcufile") && regexp.MustCompile(`(?m)^libcufile +/`).MatchString(output) {
			continue
		}
		if !strings.Contains(output, root+library) {
			t.Errorf("ctperf did not look at %s:\n%s", library, output)
		}
	}
}
