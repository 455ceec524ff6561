//go:build cgo

#include "worker.h"

// Counts off one thing that a transfer awaited. After a failure nothing is
// stamped, so that no time is reported for bytes that may not have arrived.
static void count_off(ct_transfer *transfer) {
	ct_worker *worker = transfer->link->worker;
	if (--transfer->awaited == 0 && worker->status == CT_OK) {
		transfer->finished = ct_now();
		transfer->batch->unfinished--;
		worker->news = true;
	}
}

static void completed(void *request, ct_status status, void *arg) {
	ct_transfer *transfer = arg;
	ct_link_completed(transfer->link, request, status);
	count_off(transfer);
}

static void post(ct_transfer *transfer, bool write) {
	ct_link *link = transfer->link;
	const ct_request_param flush = {
		.op_attr_mask = CT_OP_ATTR_FIELD_CALLBACK | CT_OP_ATTR_FIELD_USER_DATA,
		.cb = completed,
		.user_data = transfer,
	};
	ct_request_param copy = flush;
	copy.op_attr_mask |= CT_OP_ATTR_FIELD_MEMH | CT_OP_ATTR_FIELD_MEMORY_TYPE;
	copy.memh = transfer->memh;
	copy.memory_type = transfer->memory_type;
	if (transfer->memory_type != CT_MEMORY_TYPE_HOST) {
		// UCX's shortcut for small puts ignores those hints, and has the CPU
		// read the source unless its hooks saw a GPU allocation. A datatype
		// rules the shortcut out.
		copy.op_attr_mask |= CT_OP_ATTR_FIELD_DATATYPE;
		copy.datatype = CT_DATATYPE_BYTES;
	}

	transfer->awaited = 1; // this function's own end
	for (size_t i = 0; i < transfer->piece_count && link->worker->status == CT_OK; i++) {
		const ct_piece *piece = &transfer->pieces[i];
		void *result = (write ? ct_ucp_put_nbx : ct_ucp_get_nbx)(
			link->ep, (void *)(uintptr_t)piece->local, piece->length, piece->remote, transfer->rkey, &copy);
		transfer->awaited += ct_link_started(link, result);
	}
	// A get completes when its bytes are here; a put, as soon as its source
	// may be reused. Only a flush says that they are there.
	if (write) {
		transfer->awaited += ct_link_started(link, ct_ucp_ep_flush_nbx(link->ep, &flush));
	}
	count_off(transfer);
}

void ct_batch_post(ct_batch *batch) {
	batch->unfinished = batch->count;
	for (size_t i = 0; i < batch->count; i++) {
		batch->transfers[i].finished = 0;
	}
	for (size_t i = 0; i < batch->count; i++) {
		post(&batch->transfers[(batch->first + i) % batch->count], batch->write);
	}
	batch->first++;
}
