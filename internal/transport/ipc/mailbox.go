package ipc

import (
	"errors"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/ctperf/ctperf/internal/sys/memory"
	"github.com/ctperf/ctperf/internal/transport"
)

const (
	cacheLine    = 64
	smallMailbox = 64 << 10
)

// A mailbox is a ring of notifications in shared memory, which any peer writes and
// its owner reads. All zeros is an empty one.
type mailbox struct {
	*mailboxHeader
	slots []slot
	// Only the owner uses these.
	read  uint64
	woken atomic.Bool
}

type mailboxHeader struct {
	claimed atomic.Uint64
	// asleep is 1 while the owner waits on it as a futex.
	asleep atomic.Uint32
	_      [cacheLine - 12]byte
}

type slot struct {
	// state is twice the lap that may write the slot, plus one once written.
	state        atomic.Uint64
	notification transport.Notification
	_            [cacheLine - 8 - unsafe.Sizeof(transport.Notification{})]byte
}

// mailboxSize has room for more notifications than the peers can have under way.
func mailboxSize(peers int) int64 { return int64(max(8*peers, 62)+2) * cacheLine }

func openMailbox(mapped []byte) (*mailbox, error) {
	if len(mapped) < 2*cacheLine {
		return nil, errors.New("its mailbox is too small")
	}
	return &mailbox{
		mailboxHeader: (*mailboxHeader)(unsafe.Pointer(&mapped[0])),
		slots:         unsafe.Slice((*slot)(unsafe.Pointer(&mapped[cacheLine])), len(mapped)/cacheLine-1),
	}, nil
}

// locate returns the slot of the nth notification, and its state while it awaits it.
func (m *mailbox) locate(n uint64) (s *slot, vacant uint64) {
	size := uint64(len(m.slots))
	return &m.slots[n%size], 2 * (n / size)
}

// put reports false if the mailbox is full.
func (m *mailbox) put(notification transport.Notification) bool {
	for {
		n := m.claimed.Load()
		s, vacant := m.locate(n)
		if s.state.Load() < vacant {
			return false
		}
		if m.claimed.CompareAndSwap(n, n+1) {
			s.notification = notification
			s.state.Swap(vacant + 1)
			m.ring()
			return true
		}
	}
}

func (m *mailbox) take() (transport.Notification, bool) {
	s, vacant := m.locate(m.read)
	if s.state.Load() != vacant+1 {
		return transport.Notification{}, false
	}
	notification := s.notification
	s.state.Store(vacant + 2)
	m.read++
	return notification, true
}

func (m *mailbox) wait(timeout time.Duration) {
	// Announcing sleep before the last look means that a writer either is
	// seen here or sees the announcement. Both sides swap, since under the race
	// detector a store outside the heap can be overtaken by the next load.
	m.asleep.Swap(1)
	if s, vacant := m.locate(m.read); s.state.Load() != vacant+1 && !m.woken.Load() {
		memory.SleepWhile(&m.asleep, 1, timeout)
	}
	m.asleep.Store(0)
	m.woken.Store(false)
}

func (m *mailbox) wake() {
	m.woken.Store(true)
	m.ring()
}

func (m *mailbox) ring() {
	if m.asleep.Load() == 1 && m.asleep.Swap(0) == 1 {
		memory.Wake(&m.asleep)
	}
}
