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
