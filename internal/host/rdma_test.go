package host

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestOnlyUsableRDMAPortsAreListed(t *testing.T) {
	root := t.TempDir()
	for path, contents := range map[string]string{
		"dev/infiniband/rdma_cm":                    "",
		"dev/infiniband/uverbs0":                    "",
		"sys/class/infiniband_verbs/uverbs0/ibdev":  "mlx5_0\n",
		"sys/class/infiniband/mlx5_0/ports/1/state": "1: DOWN\n",
		"sys/class/infiniband/mlx5_0/ports/2/state": "4: ACTIVE\n",
		// Another container's device.
		"sys/class/infiniband_verbs/uverbs1/ibdev":  "mlx5_1\n",
		"sys/class/infiniband/mlx5_1/ports/1/state": "4: ACTIVE\n",
	} {
		path = filepath.Join(root, path)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(contents), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff([]string{"mlx5_0:2"}, RDMAPorts(root)); diff != "" {
		t.Error(diff)
	}
}
