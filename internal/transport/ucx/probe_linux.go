package ucx

/*
#include <stdlib.h>
#include "worker.h"
*/
import "C"

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/ctperf/ctperf/internal/transport"
)

// Path is that of the transfer's longest piece, since UCX chooses by size.
func (b *batch) Path(i int, await transport.Await) (transport.Path, error) {
	e, t, way := b.end, &b.transfers[i], b.routes[i]
	piece := slices.MaxFunc(unsafe.Slice(t.pieces, t.piece_count), func(a, b C.ct_piece) int { return cmp.Compare(a.length, b.length) })
	if t.copies_at_once && e.worker.reads {
		piece.length = min(piece.length, C.CT_TURN_BYTES)
	}
	way.length = uint64(piece.length)
	if path, known := e.paths[way]; known {
		return path, nil
	}
	account, err := e.probe(t, piece, await)
	if err != nil {
		return transport.Path{}, err
	}
	protocol := protocolOfRequest(account)
	if protocol == "" && e.version.before(oldestWithProtocols) {
		protocol = protocolOfKey(describeLanes(t.link), e.peers[way.peer].card.Windows[way.remote].Key, bool(t.copies_at_once))
	}
	e.paths[way] = way.path(protocol)
	return e.paths[way], nil
}

// probe copies a piece once more, and returns UCX's account of the request.
func (e *end) probe(t *C.ct_transfer, piece C.ct_piece, await transport.Await) (string, error) {
	var account [1024]C.char
	err := e.finish(t.link, C.ct_probe_copy(t, piece, &account[0], C.size_t(len(account))), await)
	if err == nil && t.batch.write {
		err = e.finish(t.link, C.ct_probe_flush(t.link), await)
	}
	return C.GoString(&account[0]), err
}

// finish waits for a request that has no callback, if there is one.
func (e *end) finish(link *C.ct_link, request unsafe.Pointer, await transport.Await) error {
	if request == nil {
		return e.failure()
	}
	err := await(func() bool { return C.ct_ucp_request_check_status(request) != C.CT_INPROGRESS })
	C.ct_link_completed(link, request, C.ct_ucp_request_check_status(request))
	return cmp.Or(err, e.failure())
}

func describeLanes(link *C.ct_link) string {
	text := C.ct_probe_lanes(link)
	defer C.free(unsafe.Pointer(text))
	return C.GoString(text)
}
