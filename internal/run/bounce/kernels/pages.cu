// Gathers and scatters pages. Run `go generate ./internal/run/bounce` after a change.

typedef unsigned long long u64;

// What packer.go passes. The layout of the pages is plan.Pages.
struct Move {
	u64 pages, stage;
	u64 bytes, block, count, stride, hop, shift;
	u64 first_page, gather;
};

// These two match packer.go.
constexpr unsigned THREADS = 256;
constexpr u64 TILE = 32 << 10;

// Each block moves one tile of one page.
extern "C" __global__ void __launch_bounds__(THREADS) move_pages(Move m) {
	const u64 tiles = (m.block + TILE - 1) / TILE;
	const u64 nth = blockIdx.x / tiles, page = m.first_page + nth;
	const u64 begin = blockIdx.x % tiles * TILE;
	const u64 end = min(begin + TILE, min(m.block, m.bytes - page * m.block));

	// A GPU holds fewer than 2^32 pages, so the product cannot overflow.
	char *scattered = reinterpret_cast<char *>(m.pages + (page * m.hop + m.shift) % m.count * m.stride);
	char *staged = reinterpret_cast<char *>(m.stage + nth * m.block);
	char *__restrict__ dst = m.gather ? staged : scattered;
	const char *__restrict__ src = m.gather ? scattered : staged;

	const bool aligned = (reinterpret_cast<u64>(dst) | reinterpret_cast<u64>(src)) % 16 == 0;
	const u64 aligned_end = aligned && end > begin ? end & ~15ull : begin;
#pragma unroll 4
	for (u64 at = begin + 16 * threadIdx.x; at < aligned_end; at += 16 * THREADS) {
		*reinterpret_cast<uint4 *>(dst + at) = *reinterpret_cast<const uint4 *>(src + at);
	}
#pragma unroll 1
	for (u64 at = aligned_end + threadIdx.x; at < end; at += THREADS) {
		dst[at] = src[at];
	}
}
