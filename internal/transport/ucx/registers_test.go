package ucx

import "testing"

func TestRegistersWithFollowsTheUsersSettings(t *testing.T) {
	for settings, want := range map[[2]string]bool{
		{"", ""}: true, {"all", "all"}: true, {"rc_x,cuda", "mlx5_1:1,mlx5_0:1"}: true, {"^tcp", "^mlx5_1:1"}: true, {"^dc", "mlx5_0"}: true,
		{"tcp,sm,cuda_ipc", ""}: false, {"^ib", ""}: false, {"^rc,ud,dc", ""}: false,
		{"", "eth0"}: false, {"", "mlx5_0:2"}: false, {"", "^mlx5_0:1"}: false,
	} {
		t.Setenv("UCX_TLS", settings[0])
		t.Setenv("UCX_NET_DEVICES", settings[1])
		if got := Driver.RegistersWith("mlx5_0:1"); got != want {
			t.Errorf("%q gives %t", settings, got)
		}
	}
}
