// Fill and check kernels. Run `go generate ./verify` after a change.

typedef unsigned long long u64;

// One entry of the table that gpu.go uploads. Spans are cut into tiles, and
// each block works on one tile.
struct Span {
	u64 address, length;
	u64 seed, flip, offset;
	u64 first_tile;
	u64 first_bad; // lowered by check
};

struct Table {
	Span *spans;
	u64 count;
};

// These three match gpu.go and payload.go.
constexpr unsigned THREADS = 256;
constexpr u64 TILE = 32 << 10;
constexpr u64 STRIDE = 0x9E3779B97F4A7C15ull;

constexpr unsigned VECTORS_PER_THREAD = TILE / 16 / THREADS;

struct Tile {
	Span *entry;
	Span span;
	// The tile is bytes [begin, end) of its span, and [begin, aligned_end) of
	// those can go 16 at a time.
	u64 begin, aligned_end, end;

	__device__ Tile(Span *spans, unsigned count) {
		unsigned low = 0, high = count;
		while (high - low > 1) {
			unsigned middle = (low + high) / 2;
			if (spans[middle].first_tile <= blockIdx.x) {
				low = middle;
			} else {
				high = middle;
			}
		}
		entry = spans + low;
		span = *entry;
		begin = (blockIdx.x - span.first_tile) * TILE;
		end = min(begin + TILE, span.length);
		bool aligned = span.address % 16 == 0 && span.offset % 8 == 0;
		aligned_end = aligned ? end & ~15ull : begin;
	}

	// The word that holds byte `at` of the span.
	__device__ u64 word(u64 at) const {
		u64 counter = span.seed + (span.offset + at) / 8 * STRIDE;
		return counter ^ counter >> 32 ^ span.flip;
	}

	__device__ unsigned char byte(u64 at) const { return word(at) >> 8 * ((span.offset + at) % 8); }

	// Where this thread's nth vector starts.
	__device__ u64 vector_start(unsigned n) const { return begin + 16 * (n * THREADS + threadIdx.x); }

	template <typename T> __device__ T *pointer(u64 at) const { return reinterpret_cast<T *>(span.address + at); }
};

extern "C" __global__ void __launch_bounds__(THREADS) fill(Table table) {
	const Tile tile(table.spans, table.count);
#pragma unroll
	for (unsigned n = 0; n < VECTORS_PER_THREAD; n++) {
		u64 at = tile.vector_start(n);
		if (at < tile.aligned_end) {
			*tile.pointer<ulonglong2>(at) = make_ulonglong2(tile.word(at), tile.word(at + 8));
		}
	}
#pragma unroll 1
	for (u64 at = tile.aligned_end + threadIdx.x; at < tile.end; at += THREADS) {
		*tile.pointer<unsigned char>(at) = tile.byte(at);
	}
}

extern "C" __global__ void __launch_bounds__(THREADS) check(Table table) {
	const Tile tile(table.spans, table.count);
	// A whole tile's loads carry no branch, so that all are in flight at once.
	if (tile.aligned_end == tile.begin + TILE) {
		u64 difference = 0;
#pragma unroll
		for (unsigned n = 0; n < VECTORS_PER_THREAD; n++) {
			u64 at = tile.vector_start(n);
			ulonglong2 got = __ldg(tile.pointer<ulonglong2>(at));
			difference |= (got.x ^ tile.word(at)) | (got.y ^ tile.word(at + 8));
		}
		if (!__syncthreads_or(difference != 0)) {
			return;
		}
	}
	// Partial, unaligned and faulty tiles are rare enough to go byte by byte.
#pragma unroll 1
	for (u64 at = tile.begin + threadIdx.x; at < tile.end; at += THREADS) {
		if (*tile.pointer<unsigned char>(at) != tile.byte(at)) {
			atomicMin(&tile.entry->first_bad, at);
			return;
		}
	}
}
