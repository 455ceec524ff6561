package ucx

/*
#cgo LDFLAGS: -ldl
#include <stdlib.h>
#include "abi.h"
*/
import "C"

import (
	"fmt"
	"sync"
	"unsafe"
)

// loadLibrary opens libucp, once, and returns its version.
var loadLibrary = sync.OnceValues(func() (version, error) {
	if err := setEnvironment(); err != nil {
		return version{}, err
	}
	if reason := C.ct_ucx_load(); reason != nil {
		defer C.free(unsafe.Pointer(reason))
		return version{}, fmt.Errorf("loading UCX: %s; install UCX %s or later, or add its folder to LD_LIBRARY_PATH", C.GoString(reason), oldest)
	}
	var major, minor, release C.uint
	C.ct_ucp_get_version(&major, &minor, &release)
	loaded := version{int(major), int(minor), int(release)}
	if loaded.before(oldest) {
		return version{}, fmt.Errorf("UCX %s is too old: %s or later is needed", loaded, oldest)
	}
	return loaded, nil
})

func load() (string, error) {
	loaded, err := loadLibrary()
	if err != nil {
		return "", err
	}
	return loaded.String(), nil
}

func check(action string, status C.ct_status) error {
	if status == C.CT_OK {
		return nil
	}
	return fmt.Errorf("%s: %s (UCX error %d)", action, C.GoString(C.ct_ucs_status_string(status)), status)
}
