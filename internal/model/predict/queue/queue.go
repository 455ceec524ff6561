// Package queue is a priority queue of small integers, whose keys can change.
package queue

import "cmp"

// A Queue holds each of its items at most once, and gives that of the least key.
type Queue[K cmp.Ordered] struct {
	heap []entry[K]
	// place is one more than an item's index in heap, or zero.
	place []int32
}

type entry[K cmp.Ordered] struct {
	key  K
	item int32
}

// New returns an empty queue for the items from zero up to, but without, items.
func New[K cmp.Ordered](items int) Queue[K] { return Queue[K]{place: make([]int32, items)} }

// Grow makes room for one more item, and returns that item.
func (q *Queue[K]) Grow() int32 {
	q.place = append(q.place, 0)
	return int32(len(q.place) - 1)
}

// Empty reports whether the queue holds nothing.
func (q *Queue[K]) Empty() bool { return len(q.heap) == 0 }

// Has reports whether the queue holds an item.
func (q *Queue[K]) Has(item int32) bool { return q.place[item] != 0 }

// Least returns the first item and its key. The queue must not be empty.
func (q *Queue[K]) Least() (int32, K) { return q.heap[0].item, q.heap[0].key }

// Set adds an item, or changes its key.
func (q *Queue[K]) Set(item int32, key K) {
	if !q.Has(item) {
		q.heap = append(q.heap, entry[K]{})
		q.place[item] = int32(len(q.heap))
	}
	q.sift(int(q.place[item])-1, entry[K]{key, item})
}

// Lower adds an item, or changes its key if this one is less.
func (q *Queue[K]) Lower(item int32, key K) {
	if !q.Has(item) || key < q.heap[q.place[item]-1].key {
		q.Set(item, key)
	}
}

// Clear takes all items out.
func (q *Queue[K]) Clear() {
	for _, e := range q.heap {
		q.place[e.item] = 0
	}
	q.heap = q.heap[:0]
}

// Remove takes an item out, if it is there.
func (q *Queue[K]) Remove(item int32) {
	if !q.Has(item) {
		return
	}
	hole, end := int(q.place[item])-1, len(q.heap)-1
	last := q.heap[end]
	q.heap, q.place[item] = q.heap[:end], 0
	if hole < end {
		q.sift(hole, last)
	}
}

// sift moves a hole to where an entry belongs, and fills it.
func (q *Queue[K]) sift(hole int, e entry[K]) {
	for parent := (hole - 1) / 2; hole > 0 && e.key < q.heap[parent].key; parent = (hole - 1) / 2 {
		q.put(hole, q.heap[parent])
		hole = parent
	}
	for child := 2*hole + 1; child < len(q.heap); child = 2*hole + 1 {
		if child+1 < len(q.heap) && q.heap[child+1].key < q.heap[child].key {
			child++
		}
		if q.heap[child].key >= e.key {
			break
		}
		q.put(hole, q.heap[child])
		hole = child
	}
	q.put(hole, e)
}

func (q *Queue[K]) put(index int, e entry[K]) { q.heap[index], q.place[e.item] = e, int32(index+1) }
