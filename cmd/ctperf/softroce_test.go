package main

import (
	"path/filepath"
	"testing"

	"github.com/ctperf/ctperf/internal/testenv/softroce"
)

func TestWholeRunOverSoftRoCE(t *testing.T) {
	needTransport(t, "ucx")
	example, err := filepath.Abs("../../examples/prefill-decode.yaml")
	must(t, err)
	guest := softroce.Run(t, "env", asCommand+"=1", self(t), "sequential", example, "--transport=ucx", "--mem-type=cpu",
		"--scale=0.05", "--iters=2", "--isolation-iters=2", "--warmup-iters=0", "--json-output-path=-")
	if guest.ExitCode != 0 {
		t.Fatalf("exit code %d\n%s%s", guest.ExitCode, guest.Stdout, guest.Stderr)
	}
	r := parseReport(t, guest.Stdout)
	expectWhole(t, r)
	if least := r.Verification.BytesMoved / softroce.PacketPayload; min(guest.SentPackets, guest.ReceivedPackets) < least {
		t.Errorf("the device sent %d packets and received %d, but the data needs %d", guest.SentPackets, guest.ReceivedPackets, least)
	}
}
