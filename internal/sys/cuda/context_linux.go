package cuda

/*
#include <stdlib.h>
#include "driver.h"
*/
import "C"

import (
	"errors"
	"runtime"
	"unsafe"
)

// Values of the driver's flags and enumerations.
const (
	pinPortable       = 1
	pinForKernels     = 2
	attributeSMs      = 16
	ipcLazyPeerAccess = 1
	streamNonBlocking = 1
)

type context struct{ device C.int }

// Open makes the primary context of a device current on the calling
// goroutine. One goroutine may open the same device more than once.
func Open(index int) (Context, error) {
	if err := load(); err != nil {
		return nil, err
	}
	device, err := deviceAt(index)
	if err != nil {
		return nil, err
	}
	var handle C.uintptr_t
	if err := check("cuDevicePrimaryCtxRetain", C.ct_cu_retain(&handle, device)); err != nil {
		return nil, err
	}
	runtime.LockOSThread()
	if err := check("cuCtxPushCurrent", C.ct_cu_push(handle)); err != nil {
		runtime.UnlockOSThread()
		C.ct_cu_release(device)
		return nil, err
	}
	return context{device}, nil
}

// Keep holds a device's primary context until the process ends, for a library
// that has memory of its own in it.
func Keep(index int) error {
	if err := load(); err != nil {
		return err
	}
	device, err := deviceAt(index)
	if err != nil {
		return err
	}
	var handle C.uintptr_t
	return check("cuDevicePrimaryCtxRetain", C.ct_cu_retain(&handle, device))
}

func (c context) Close() error {
	defer runtime.UnlockOSThread()
	var handle C.uintptr_t
	return errors.Join(
		check("cuCtxPopCurrent", C.ct_cu_pop(&handle)),
		check("cuDevicePrimaryCtxRelease", C.ct_cu_release(c.device)))
}

func (context) FreeMemory() (int64, error) {
	var free, total C.size_t
	err := check("cuMemGetInfo", C.ct_cu_memory_info(&free, &total))
	return int64(free), err
}

func (c context) SMs() (int, error) {
	var count C.int
	err := check("cuDeviceGetAttribute", C.ct_cu_device_attribute(&count, attributeSMs, c.device))
	return int(count), err
}

func (context) Alloc(size int64) (uint64, error) {
	var address C.uint64_t
	err := check("cuMemAlloc", C.ct_cu_alloc(&address, C.size_t(size)))
	return uint64(address), err
}

func (context) Free(address uint64) error {
	return check("cuMemFree", C.ct_cu_free(C.uint64_t(address)))
}

func (context) Pin(host []byte) error {
	return check("cuMemHostRegister", C.ct_cu_pin(unsafe.Pointer(&host[0]), C.size_t(len(host)), pinPortable|pinForKernels))
}

func (context) Unpin(host []byte) error {
	return check("cuMemHostUnregister", C.ct_cu_unpin(unsafe.Pointer(&host[0])))
}

func (context) PinnedAddress(host []byte) (uint64, error) {
	var address C.uint64_t
	err := check("cuMemHostGetDevicePointer", C.ct_cu_pinned_address(&address, unsafe.Pointer(&host[0]), 0))
	return uint64(address), err
}

func (context) Export(address uint64) (Handle, error) {
	var handle C.ct_ipc_handle
	err := check("cuIpcGetMemHandle", C.ct_cu_ipc_export(&handle, C.uint64_t(address)))
	return *(*Handle)(unsafe.Pointer(&handle)), err
}

func (context) Import(handle Handle) (uint64, error) {
	var address C.uint64_t
	status := C.ct_cu_ipc_open(&address, *(*C.ct_ipc_handle)(unsafe.Pointer(&handle)), ipcLazyPeerAccess)
	return uint64(address), check("cuIpcOpenMemHandle", status)
}

func (context) Unimport(address uint64) error {
	return check("cuIpcCloseMemHandle", C.ct_cu_ipc_close(C.uint64_t(address)))
}

func (context) Upload(dst uint64, src []byte) error {
	if err := check("cuMemcpyHtoD", C.ct_cu_upload(C.uint64_t(dst), unsafe.Pointer(&src[0]), C.size_t(len(src)))); err != nil {
		return err
	}
	// From pageable memory the call returns once the bytes are staged.
	return defaultStream.Synchronize()
}

func (context) Download(dst []byte, src uint64) error {
	return check("cuMemcpyDtoH", C.ct_cu_download(unsafe.Pointer(&dst[0]), C.uint64_t(src), C.size_t(len(dst))))
}

type stream struct{ handle C.uintptr_t }

var defaultStream stream

func (context) NewStream() (Stream, error) {
	s := new(stream)
	if err := check("cuStreamCreate", C.ct_cu_stream_create(&s.handle, streamNonBlocking)); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *stream) Copy(copies []Copy) error {
	list := (*C.ct_copy)(unsafe.Pointer(&copies[0]))
	return check("cuMemcpyAsync", C.ct_cuda_copy_all(list, C.size_t(len(copies)), s.handle))
}

func (s *stream) Launch(kernel Kernel, blocks, threads int, args *Args) error {
	return check("cuLaunchKernel", C.ct_cuda_launch(C.uintptr_t(kernel), C.uint(blocks), C.uint(threads), s.handle, (*C.uint64_t)(&args[0])))
}

func (s *stream) Idle() (bool, error) {
	status := C.ct_cu_stream_query(s.handle)
	if status == statusNotReady {
		return false, nil
	}
	return status == 0, check("cuStreamQuery", status)
}

func (s *stream) Synchronize() error {
	return check("cuStreamSynchronize", C.ct_cu_stream_synchronize(s.handle))
}

func (s *stream) Close() error {
	return check("cuStreamDestroy", C.ct_cu_stream_destroy(s.handle))
}

type module struct{ handle C.uintptr_t }

func (context) Load(ptx string) (Module, error) {
	image := C.CString(ptx)
	defer C.free(unsafe.Pointer(image))
	m := new(module)
	if err := check("cuModuleLoadData", C.ct_cu_module_load(&m.handle, unsafe.Pointer(image))); err != nil {
		return nil, err
	}
	return m, nil
}

func (m *module) Kernel(name string) (Kernel, error) {
	text := C.CString(name)
	defer C.free(unsafe.Pointer(text))
	var function C.uintptr_t
	err := check("cuModuleGetFunction", C.ct_cu_module_function(&function, m.handle, text))
	return Kernel(function), err
}

func (m *module) Close() error {
	return check("cuModuleUnload", C.ct_cu_module_unload(m.handle))
}
