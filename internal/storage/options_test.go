package storage

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestResolveFillsInDefaults(t *testing.T) {
	for given, want := range map[Options]Options{
		{}:                             {Backend: POSIX, Direct: new(false), BlockSize: 1 << 20, Handles: 1, API: "auto"},
		{Backend: "gds_mt"}:            {Backend: GDSMT, Direct: new(true), BlockSize: 16 << 20, Handles: 1, API: "auto"},
		{API: "Uring", BlockSize: 999}: {Backend: POSIX, Direct: new(false), BlockSize: 999, Handles: 1, API: "uring"},
	} {
		got, err := given.Resolve()
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%+v: %v\n%s", given, err, diff)
		}
	}
}

func TestResolveNamesTheFlagItCannotHonour(t *testing.T) {
	for given, flag := range map[Options]string{
		{Backend: "OBJ"}:                     "--storage-backend",
		{API: "mmap"}:                        "--storage-posix-api",
		{Backend: GDS, API: "aio"}:           "--storage-posix-api",
		{Backend: GDS, Direct: new(false)}:   "--no-storage-direct-io",
		{Direct: new(true), BlockSize: 5000}: "--storage-block-size",
		{BlockSize: -1}:                      "--storage-block-size",
		{BlockSize: 1 << 40}:                 "--storage-block-size",
		{Handles: -1}:                        "--storage-num-handles",
		{Handles: 1 << 20}:                   "--storage-num-handles",
	} {
		_, err := given.Resolve()
		wantError(t, err, flag)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}
