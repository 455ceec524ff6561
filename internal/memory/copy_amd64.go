package memory

import "golang.org/x/sys/cpu"

const streamBlock = 128

//go:noescape
func streamBlocks(dst, src *byte, blocks int)

// StreamCopy copies one part of a copy that is too large to be worth caching.
// The built-in copy sees only the part, and so would read each destination
// line before it overwrites it.
func StreamCopy(dst, src []byte) {
	if !cpu.X86.HasAVX2 || len(src) < 8*streamBlock {
		copy(dst, src)
		return
	}
	dst = dst[:len(src)]
	head := int(-OnHost(dst).Address % 64)
	blocks := (len(src) - head) / streamBlock
	tail := head + blocks*streamBlock
	copy(dst[:head], src)
	streamBlocks(&dst[head], &src[head], blocks)
	copy(dst[tail:], src[tail:])
}
