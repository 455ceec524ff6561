// The part of the CUDA driver API that ctperf uses, declared here so that the
// build needs no CUDA headers.
#include <stddef.h>
#include <stdint.h>

typedef struct { char bytes[64]; } ct_ipc_handle;
typedef struct { uint64_t dst, src, length; } ct_copy;

typedef struct { int kind, id; } ct_location;
typedef struct { ct_location location; int flags; } ct_access;
typedef struct {
	int kind, handle_types;
	ct_location location;
	uintptr_t windows_only;
	unsigned char compression, rdma_capable, reserved[6];
} ct_allocation_properties;

// Each entry: our name, the driver's symbol, its parameters, their names.
// Opaque driver objects travel as uintptr_t, which Go's collector ignores.
#define CT_CUDA_CALLS(X) \
	X(init, cuInit, (unsigned flags), (flags)) \
	X(version, cuDriverGetVersion, (int *version), (version)) \
	X(error_string, cuGetErrorString, (int status, const char **text), (status, text)) \
	X(device_count, cuDeviceGetCount, (int *count), (count)) \
	X(device_get, cuDeviceGet, (int *device, int index), (device, index)) \
	X(device_name, cuDeviceGetName, (char *name, int size, int device), (name, size, device)) \
	X(device_uuid, cuDeviceGetUuid_v2, (void *uuid, int device), (uuid, device)) \
	X(retain, cuDevicePrimaryCtxRetain, (uintptr_t *context, int device), (context, device)) \
	X(release, cuDevicePrimaryCtxRelease_v2, (int device), (device)) \
	X(push, cuCtxPushCurrent_v2, (uintptr_t context), (context)) \
	X(pop, cuCtxPopCurrent_v2, (uintptr_t *context), (context)) \
	X(memory_info, cuMemGetInfo_v2, (size_t *unused, size_t *total), (unused, total)) \
	X(alloc, cuMemAlloc_v2, (uint64_t *address, size_t size), (address, size)) \
	X(free, cuMemFree_v2, (uint64_t address), (address)) \
	X(device_attribute, cuDeviceGetAttribute, (int *value, int attribute, int device), (value, attribute, device)) \
	X(granularity, cuMemGetAllocationGranularity, (size_t *size, const ct_allocation_properties *properties, int option), (size, properties, option)) \
	X(create, cuMemCreate, (uint64_t *handle, size_t size, const ct_allocation_properties *properties, uint64_t flags), (handle, size, properties, flags)) \
	X(release_memory, cuMemRelease, (uint64_t handle), (handle)) \
	X(reserve, cuMemAddressReserve, (uint64_t *address, size_t size, size_t alignment, uint64_t hint, uint64_t flags), (address, size, alignment, hint, flags)) \
	X(unreserve, cuMemAddressFree, (uint64_t address, size_t size), (address, size)) \
	X(map, cuMemMap, (uint64_t address, size_t size, size_t offset, uint64_t handle, uint64_t flags), (address, size, offset, handle, flags)) \
	X(unmap, cuMemUnmap, (uint64_t address, size_t size), (address, size)) \
	X(set_access, cuMemSetAccess, (uint64_t address, size_t size, const ct_access *access, size_t count), (address, size, access, count)) \
	X(export_memory, cuMemExportToShareableHandle, (void *shareable, uint64_t handle, int kind, uint64_t flags), (shareable, handle, kind, flags)) \
	X(import_memory, cuMemImportFromShareableHandle, (uint64_t *handle, uintptr_t shareable, int kind), (handle, shareable, kind)) \
	X(pin, cuMemHostRegister_v2, (void *host, size_t size, unsigned flags), (host, size, flags)) \
	X(pinned_address, cuMemHostGetDevicePointer_v2, (uint64_t *address, void *host, unsigned flags), (address, host, flags)) \
	X(unpin, cuMemHostUnregister, (void *host), (host)) \
	X(ipc_export, cuIpcGetMemHandle, (ct_ipc_handle *handle, uint64_t address), (handle, address)) \
	X(ipc_open, cuIpcOpenMemHandle_v2, (uint64_t *address, ct_ipc_handle handle, unsigned flags), (address, handle, flags)) \
	X(ipc_close, cuIpcCloseMemHandle, (uint64_t address), (address)) \
	X(upload, cuMemcpyHtoD_v2, (uint64_t dst, const void *src, size_t size), (dst, src, size)) \
	X(download, cuMemcpyDtoH_v2, (void *dst, uint64_t src, size_t size), (dst, src, size)) \
	X(copy, cuMemcpyAsync, (uint64_t dst, uint64_t src, size_t size, uintptr_t stream), (dst, src, size, stream)) \
	X(stream_create, cuStreamCreate, (uintptr_t *stream, unsigned flags), (stream, flags)) \
	X(stream_query, cuStreamQuery, (uintptr_t stream), (stream)) \
	X(stream_synchronize, cuStreamSynchronize, (uintptr_t stream), (stream)) \
	X(stream_destroy, cuStreamDestroy_v2, (uintptr_t stream), (stream)) \
	X(module_load, cuModuleLoadData, (uintptr_t *module, const void *image), (module, image)) \
	X(module_unload, cuModuleUnload, (uintptr_t module), (module)) \
	X(module_function, cuModuleGetFunction, (uintptr_t *function, uintptr_t module, const char *name), (function, module, name)) \
	X(launch, cuLaunchKernel, \
	  (uintptr_t function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, \
	   unsigned shared, uintptr_t stream, void **params, void **extra), \
	  (function, gx, gy, gz, bx, by, bz, shared, stream, params, extra))

#define CT_DECLARE(name, symbol, params, args) int ct_cu_##name params;
CT_CUDA_CALLS(CT_DECLARE)

enum { CT_CUDA_LOADED, CT_CUDA_NO_LIBRARY, CT_CUDA_NO_SYMBOL };

// Resolves every symbol up front. On failure *reason is the loader's text,
// which the caller frees.
int ct_cuda_load(char **reason);
int ct_cuda_copy_all(const ct_copy *copies, size_t count, uintptr_t stream);
int ct_cuda_launch(uintptr_t function, unsigned blocks, unsigned threads, uintptr_t stream, uint64_t *args);
