//go:build cgo

#include "worker.h"

#include <stdlib.h>
#include <string.h>

enum { NOTE_ID = 1, FIRST_INBOX_CAPACITY = 1024 };

// A parcel holds a note until UCX has sent it, which takes a while when the
// peer's queue is full. Parcels are reused, and freed with the worker.
typedef struct ct_parcel {
	ct_note note;
	ct_link *link;
	struct ct_parcel *next, *next_spare;
} ct_parcel;

static bool grow(ct_inbox *inbox) {
	uint64_t capacity = inbox->capacity > 0 ? 2 * inbox->capacity : FIRST_INBOX_CAPACITY;
	ct_note *notes = malloc(capacity * sizeof *notes);
	if (!notes) {
		return false;
	}
	for (uint64_t i = inbox->taken; i < inbox->arrived; i++) {
		notes[i % capacity] = inbox->notes[i % inbox->capacity];
	}
	free(inbox->notes);
	inbox->notes = notes;
	inbox->capacity = capacity;
	return true;
}

static ct_status arrived(void *arg, const void *header, size_t header_length, void *data, size_t length, const void *param) {
	ct_worker *worker = arg;
	ct_inbox *inbox = &worker->inbox;
	if (header_length != sizeof(ct_note)) {
		ct_worker_fail(worker, CT_NO_PEER, CT_ERR_INVALID_PARAM);
	} else if (inbox->arrived - inbox->taken == inbox->capacity && !grow(inbox)) {
		ct_worker_fail(worker, CT_NO_PEER, CT_ERR_NO_MEMORY);
	} else {
		memcpy(&inbox->notes[inbox->arrived++ % inbox->capacity], header, sizeof(ct_note));
		worker->news = true;
	}
	return CT_OK;
}

ct_status ct_notes_open(ct_worker *worker) {
	if (!grow(&worker->inbox)) {
		return CT_ERR_NO_MEMORY;
	}
	ct_am_handler_param param = {
		.field_mask = CT_AM_HANDLER_PARAM_FIELD_ID | CT_AM_HANDLER_PARAM_FIELD_CB | CT_AM_HANDLER_PARAM_FIELD_ARG,
		.id = NOTE_ID,
		.cb = arrived,
		.arg = worker,
	};
	return ct_ucp_worker_set_am_recv_handler(worker->ucp, &param);
}

static ct_parcel *take_parcel(ct_worker *worker) {
	ct_parcel *parcel = worker->spare_parcels;
	if (parcel) {
		worker->spare_parcels = parcel->next_spare;
	} else if ((parcel = malloc(sizeof *parcel))) {
		parcel->next = worker->parcels;
		worker->parcels = parcel;
	}
	return parcel;
}

static void return_parcel(ct_parcel *parcel) {
	ct_worker *worker = parcel->link->worker;
	parcel->next_spare = worker->spare_parcels;
	worker->spare_parcels = parcel;
}

static void sent(void *request, ct_status status, void *arg) {
	ct_parcel *parcel = arg;
	ct_link_completed(parcel->link, request, status);
	return_parcel(parcel);
}

// A note is the header of an eager message with no data: one packet on one
// lane, which is what keeps notes in order.
void ct_notes_send(ct_link *link, ct_note note) {
	ct_worker *worker = link->worker;
	ct_parcel *parcel = take_parcel(worker);
	if (!parcel) {
		ct_worker_fail(worker, link->peer, CT_ERR_NO_MEMORY);
		return;
	}
	parcel->note = note;
	parcel->link = link;
	ct_request_param param = {
		.op_attr_mask = CT_OP_ATTR_FIELD_CALLBACK | CT_OP_ATTR_FIELD_USER_DATA | CT_OP_ATTR_FIELD_FLAGS,
		.flags = CT_AM_SEND_FLAG_EAGER,
		.cb = sent,
		.user_data = parcel,
	};
	if (!ct_link_started(link, ct_ucp_am_send_nbx(link->ep, NOTE_ID, &parcel->note, sizeof note, NULL, 0, &param))) {
		return_parcel(parcel);
	}
}

void ct_notes_free(ct_worker *worker) {
	while (worker->parcels) {
		ct_parcel *parcel = worker->parcels;
		worker->parcels = parcel->next;
		free(parcel);
	}
	free(worker->inbox.notes);
}
