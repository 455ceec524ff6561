// The state that Go and UCX's callbacks share. It lives in C memory, and
// callbacks run only within calls from the worker's goroutine, so nothing is
// locked.
#pragma once
#include <stdbool.h>

#include "abi.h"

typedef struct {
	int32_t from;
	uint32_t kind;
	int64_t unit, time;
} ct_note;

// A ring that grows. The counts never wrap; a note's place is its number
// modulo the capacity.
typedef struct {
	ct_note *notes;
	uint64_t capacity, arrived, taken;
} ct_inbox;

enum { CT_NO_PEER = -1, CT_TURN_BYTES = 256 << 10 };

typedef struct {
	ct_ucp_worker *ucp;
	int event_fd;
	// The requests that UCX has yet to complete.
	size_t pending;
	// Whether a note arrived or a transfer finished since the last wait.
	bool news;
	// The first failure, and whom it concerns.
	ct_status status;
	int failed_peer;
	ct_inbox inbox;
	// A ring of the transfers that are still being posted, by its last entry.
	struct ct_transfer *turns;
	// Whether the rank reads. Only then can it have several batches in flight.
	bool reads;
	struct ct_parcel *parcels, *spare_parcels;
} ct_worker;

// One endpoint to a peer.
typedef struct {
	ct_worker *worker;
	ct_ep *ep;
	int peer;
	ct_status status;
} ct_link;

typedef struct {
	uint64_t local, remote, length;
} ct_piece;

typedef struct ct_transfer {
	struct ct_batch *batch;
	ct_link *link;
	ct_memh *memh;
	int memory_type;
	ct_rkey *rkey;
	ct_piece *pieces;
	size_t piece_count;
	// Whether UCX may copy the bytes within the call that posts them.
	bool copies_at_once;
	// The next byte to post is at this offset of this piece.
	size_t piece, offset;
	struct ct_transfer *next_turn;
	size_t awaited;
	int64_t finished;
} ct_transfer;

typedef struct ct_batch {
	bool write;
	ct_transfer *transfers;
	size_t count, first, unfinished;
} ct_batch;

int64_t ct_now(void);

ct_status ct_worker_open(ct_worker *worker, ct_context *context);
void ct_worker_wait(ct_worker *worker, int64_t timeout);
// Progresses until no request is pending or the timeout passes.
void ct_worker_drain(ct_worker *worker, int64_t timeout);
void ct_worker_fail(ct_worker *worker, int peer, ct_status status);
// ct_guarded_progress is UCX's progress, which cannot abort the process.
unsigned ct_guarded_progress(ct_worker *worker);

ct_status ct_link_open(ct_link *link, const void *address);
void ct_link_close(ct_link *link);
// Takes what a non-blocking call returned, and tells whether its callback is
// still to come. That callback must call ct_link_completed.
bool ct_link_started(ct_link *link, void *result);
void ct_link_completed(ct_link *link, void *request, ct_status status);

ct_status ct_notes_open(ct_worker *worker);
void ct_notes_send(ct_link *link, ct_note note);
void ct_notes_free(ct_worker *worker);

// Adds what UCX must know of a transfer's local memory.
void ct_describe_memory(const ct_transfer *transfer, ct_request_param *param);
void ct_batch_post(ct_batch *batch);
// Posts a little more of one transfer, if any is waiting, and progresses UCX.
void ct_worker_progress(ct_worker *worker);

// Starts one piece as a batch would, and stores UCX's account of the request.
// This and the flush return a request for ct_link_completed, or NULL.
void *ct_probe_copy(const ct_transfer *transfer, ct_piece piece, char *account, size_t size);
void *ct_probe_flush(ct_link *link);
// Returns UCX's description of an endpoint, which the caller frees, or NULL.
char *ct_probe_lanes(ct_link *link);

// Registers memory of a type, or has UCX allocate it if the address is zero.
ct_status ct_memory_map(ct_context *context, uint64_t address, size_t size, int type, ct_memh **memh);
