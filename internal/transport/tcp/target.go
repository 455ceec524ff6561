package tcp

import (
	"bufio"
	"io"
	"net"
)

// serve answers a peer's connection until it ends. An error needs no handling
// here: closing the connection fails the peer's transfer.
func (e *endpoint) serve(conn net.Conn) {
	// Small, so that the bulk of a transfer goes straight to its place.
	from := bufio.NewReaderSize(conn, 1024)
	use, err := from.ReadByte()
	if err != nil {
		return
	}
	switch purpose(use) {
	case forNotes:
		e.serveNotes(from)
	case forWrites, forReads:
		e.serveRequests(conn, from, purpose(use))
	}
}

func (e *endpoint) serveNotes(from io.Reader) {
	var wire [noteSize]byte
	for {
		if _, err := io.ReadFull(from, wire[:]); err != nil {
			return
		}
		select {
		case e.inbox <- decodeNote(&wire):
			e.Wake()
		case <-e.closing:
			return
		}
	}
}

func (e *endpoint) serveRequests(conn net.Conn, from io.Reader, use purpose) {
	requests := requestReader{from: from, buffer: e.buffer}
	acknowledgement := []byte{ack}
	var outgoing net.Buffers
	for {
		ranges, err := requests.next()
		if err != nil {
			return
		}
		if use == forReads {
			outgoing = ranges
			_, err = outgoing.WriteTo(conn)
		} else if err = readAll(from, ranges); err == nil {
			_, err = conn.Write(acknowledgement)
		}
		if err != nil {
			return
		}
	}
}
