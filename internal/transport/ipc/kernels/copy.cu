// Copies a list of descriptors. Run `go generate ./internal/transport/ipc` after a change.

typedef unsigned long long u64;

// This is cuda.Copy.
struct Copy {
	u64 dst, src, length;
};

// What kernel.go passes. Every copy has as many tiles as the longest, and a list
// of one has no table.
struct List {
	Copy first;
	const Copy *table;
	u64 tiles, tiles_per_copy;
};

// These three match kernel.go.
constexpr unsigned THREADS = 512;
constexpr unsigned WARP = 32;
constexpr unsigned TILE = 4 << 10;

constexpr unsigned VECTORS_PER_THREAD = TILE / 16 / WARP;

__device__ void copy_bytes(char *dst, const char *src, unsigned from, unsigned to, unsigned lane) {
#pragma unroll 1
	for (unsigned at = from + lane; at < to; at += WARP) {
		dst[at] = src[at];
	}
}

__device__ void copy_tile(u64 to, u64 from, unsigned length, unsigned lane) {
	// Vectors need both ends to reach a multiple of 16 together.
	const unsigned head = (to ^ from) % 16 == 0 ? min(unsigned(-to % 16), length) : length;
	const unsigned vectors = (length - head) / 16;
	const uint4 *src = reinterpret_cast<const uint4 *>(from + head) + lane;
	uint4 *dst = reinterpret_cast<uint4 *>(to + head) + lane;

	// All loads are in flight before the first store, so that few SMs can fill a link.
	uint4 held[VECTORS_PER_THREAD];
#pragma unroll
	for (unsigned n = 0; n < VECTORS_PER_THREAD; n++) {
		if (n * WARP + lane < vectors) {
			held[n] = __ldcs(src + n * WARP);
		}
	}
#pragma unroll
	for (unsigned n = 0; n < VECTORS_PER_THREAD; n++) {
		if (n * WARP + lane < vectors) {
			__stcs(dst + n * WARP, held[n]);
		}
	}
	if (16 * vectors < length) {
		copy_bytes(reinterpret_cast<char *>(to), reinterpret_cast<const char *>(from), 0, head, lane);
		copy_bytes(reinterpret_cast<char *>(to), reinterpret_cast<const char *>(from), head + 16 * vectors, length, lane);
	}
}

// The warps take the tiles in turn, so any number of blocks does the whole list. An SM
// has room for two blocks, so that one flow does not shut out the next.
extern "C" __global__ void __launch_bounds__(THREADS, 2) copy_list(List list) {
	const unsigned tiles = list.tiles, tiles_per_copy = list.tiles_per_copy;
	const unsigned warps = gridDim.x * (THREADS / WARP);
	unsigned tile = (blockIdx.x * THREADS + threadIdx.x) / WARP;
	Copy next = list.first;
	if (list.table && tile < tiles) {
		next = list.table[tile / tiles_per_copy];
	}
	for (; tile < tiles; tile += warps) {
		const Copy copy = next;
		// The table is read a turn ahead, to hide its latency.
		if (list.table && tile + warps < tiles) {
			next = list.table[(tile + warps) / tiles_per_copy];
		}
		const u64 begin = u64(tile % tiles_per_copy) * TILE;
		if (begin < copy.length) {
			copy_tile(copy.dst + begin, copy.src + begin, min(copy.length - begin, u64(TILE)), threadIdx.x % WARP);
		}
	}
}
