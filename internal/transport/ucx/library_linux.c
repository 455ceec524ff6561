//go:build cgo

#include "abi.h"

#include <dlfcn.h>
#include <string.h>

#define CT_DEFINE(result, name, params, args) \
	static result (*name##_entry) params; \
	result ct_ucp_##name params { return name##_entry args; }
CT_UCP_CALLS(CT_DEFINE)

static const char *(*status_string_entry)(ct_status);

const char *ct_ucs_status_string(ct_status status) { return status_string_entry(status); }

char *ct_ucx_load(void) {
	void *library = dlopen("libucp.so.0", RTLD_NOW);
	if (!library || !(status_string_entry = dlsym(library, "ucs_status_string"))) {
		return strdup(dlerror());
	}
#define CT_RESOLVE(result, name, params, args) \
	if (!(name##_entry = dlsym(library, "ucp_" #name))) { \
		return strdup(dlerror()); \
	}
	CT_UCP_CALLS(CT_RESOLVE)
	return NULL;
}
