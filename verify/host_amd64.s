#include "go_asm.h"
#include "textflag.h"

// Y0 and Y1 hold a block's eight counters, Y2 the step and Y3 the flip.
#define LOAD_STATE(state) \
	VMOVDQU      vectorState_counters(state), Y0    \
	VMOVDQU      vectorState_counters+32(state), Y1 \
	VPBROADCASTQ vectorState_step(state), Y2        \
	VPBROADCASTQ vectorState_flip(state), Y3

// NEXT_BLOCK leaves the block's words in Y4 and Y5, and steps the counters.
#define NEXT_BLOCK \
	VPSRLQ $32, Y0, Y4 \
	VPSRLQ $32, Y1, Y5 \
	VPXOR  Y0, Y4, Y4  \
	VPXOR  Y1, Y5, Y5  \
	VPXOR  Y3, Y4, Y4  \
	VPXOR  Y3, Y5, Y5  \
	VPADDQ Y2, Y0, Y0  \
	VPADDQ Y2, Y1, Y1

// func fillBlocks(dst *byte, blocks int, state *vectorState, streaming bool)
TEXT ·fillBlocks(SB), NOSPLIT, $0-25
	MOVQ dst+0(FP), DI
	MOVQ blocks+8(FP), CX
	MOVQ state+16(FP), AX
	LOAD_STATE(AX)
	CMPB streaming+24(FP), $0
	JNE  stream

cached:
	NEXT_BLOCK
	VMOVDQU Y4, (DI)
	VMOVDQU Y5, 32(DI)
	ADDQ    $64, DI
	DECQ    CX
	JNZ     cached
	VZEROUPPER
	RET

stream:
	NEXT_BLOCK
	VMOVNTDQ Y4, (DI)
	VMOVNTDQ Y5, 32(DI)
	ADDQ     $64, DI
	DECQ     CX
	JNZ      stream
	SFENCE
	VZEROUPPER
	RET

// func matchBlocks(got *byte, blocks int, state *vectorState) (matched int)
TEXT ·matchBlocks(SB), NOSPLIT, $0-32
	MOVQ got+0(FP), SI
	MOVQ blocks+8(FP), CX
	MOVQ state+16(FP), AX
	LOAD_STATE(AX)
	XORQ BX, BX

loop:
	PREFETCHT0 2048(SI)
	NEXT_BLOCK
	VPXOR      (SI), Y4, Y4
	VPXOR      32(SI), Y5, Y5
	VPOR       Y4, Y5, Y4
	VPTEST     Y4, Y4
	JNZ        done
	ADDQ       $64, SI
	INCQ       BX
	CMPQ       BX, CX
	JLT        loop

done:
	MOVQ BX, matched+24(FP)
	VZEROUPPER
	RET

// DIFFER adds to Y9 the wrong bits of a block, by the counters in Y7 and Y8.
// It then moves those on to the next quarter, by Y6.
#define DIFFER(base, index) \
	PREFETCHT0 1024(base)(index*1)       \
	VPSRLQ     $32, Y7, Y4               \
	VPSRLQ     $32, Y8, Y5               \
	VPXOR      Y7, Y4, Y4                \
	VPXOR      Y8, Y5, Y5                \
	VPXOR      Y3, Y4, Y4                \
	VPXOR      Y3, Y5, Y5                \
	VPXOR      (base)(index*1), Y4, Y4   \
	VPXOR      32(base)(index*1), Y5, Y5 \
	VPOR       Y4, Y5, Y4                \
	VPOR       Y4, Y9, Y9                \
	VPADDQ     Y6, Y7, Y7                \
	VPADDQ     Y6, Y8, Y8

// func matchQuarters(got *byte, quarter int, state *vectorState, apart uint64) (all bool)
TEXT ·matchQuarters(SB), NOSPLIT, $0-33
	MOVQ         got+0(FP), SI
	MOVQ         quarter+8(FP), CX
	MOVQ         state+16(FP), AX
	LOAD_STATE(AX)
	MOVQ         apart+24(FP), AX
	VMOVQ        AX, X6
	VPBROADCASTQ X6, Y6
	LEAQ         (SI)(CX*1), R8
	LEAQ         (R8)(CX*1), R9
	LEAQ         (R9)(CX*1), R10
	VPXOR        Y9, Y9, Y9
	XORQ         BX, BX

loop:
	VMOVDQA Y0, Y7
	VMOVDQA Y1, Y8
	DIFFER(SI, BX)
	DIFFER(R8, BX)
	DIFFER(R9, BX)
	DIFFER(R10, BX)
	VPADDQ  Y2, Y0, Y0
	VPADDQ  Y2, Y1, Y1
	ADDQ    $64, BX
	CMPQ    BX, CX
	JLT     loop
	VPTEST  Y9, Y9
	SETEQ   all+32(FP)
	VZEROUPPER
	RET
