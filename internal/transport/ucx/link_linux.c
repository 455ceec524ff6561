//go:build cgo

#include "worker.h"

// A peer that finishes first breaks its links, so a broken link fails the
// worker only when something is, or was being, sent over it.
static void broke(void *arg, ct_ep *ep, ct_status status) {
	ct_link *link = arg;
	link->status = status;
}

ct_status ct_link_open(ct_link *link, const void *address) {
	ct_ep_params params = {
		.field_mask = CT_EP_PARAM_FIELD_REMOTE_ADDRESS | CT_EP_PARAM_FIELD_ERR_HANDLING_MODE | CT_EP_PARAM_FIELD_ERR_HANDLER,
		.address = address,
		.err_mode = CT_ERR_HANDLING_MODE_PEER,
		.err_handler = {.cb = broke, .arg = link},
	};
	return ct_ucp_ep_create(link->worker->ucp, &params, &link->ep);
}

// The link's own state comes first: it holds the cause, and UCX lets a flush
// of a broken endpoint succeed.
static void judge(ct_link *link, ct_status status) {
	if (link->status != CT_OK) {
		status = link->status;
	}
	if (status != CT_OK) {
		ct_worker_fail(link->worker, link->peer, status);
	}
}

bool ct_link_started(ct_link *link, void *result) {
	// The result is a request, or else a status in a pointer's clothes.
	intptr_t value = (intptr_t)result;
	if (value <= CT_OK && value >= CT_ERR_LAST) {
		judge(link, (ct_status)value);
		return false;
	}
	link->worker->pending++;
	return true;
}

void ct_link_completed(ct_link *link, void *request, ct_status status) {
	link->worker->pending--;
	judge(link, status);
	ct_ucp_request_free(request);
}

static void closed(void *request, ct_status status, void *link) {
	ct_link_completed(link, request, status);
}

void ct_link_close(ct_link *link) {
	ct_request_param param = {
		.op_attr_mask = CT_OP_ATTR_FIELD_CALLBACK | CT_OP_ATTR_FIELD_USER_DATA | CT_OP_ATTR_FIELD_FLAGS,
		.flags = CT_EP_CLOSE_FLAG_FORCE,
		.cb = closed,
		.user_data = link,
	};
	ct_link_started(link, ct_ucp_ep_close_nbx(link->ep, &param));
}
