#include "textflag.h"

// WHERE8 appends the indexes that the low byte of AX marks. Y1 has the first index of that byte.
#define WHERE8 \
	MOVBLZX   AX, BX            \
	VPMOVZXBD (R8)(BX*8), Y0    \
	VPADDD    Y1, Y0, Y0        \
	VMOVDQU   Y0, (DI)(DX*4)    \
	POPCNTL   BX, BX            \
	ADDQ      BX, DX            \
	VPADDD    Y2, Y1, Y1        \
	SHRL      $8, AX

// func whereAVX2(dst *int32, flags *bool, n int, value bool, table *[256][8]uint8) (count int)
TEXT ·whereAVX2(SB), NOSPLIT, $0-48
	MOVQ dst+0(FP), DI
	MOVQ flags+8(FP), SI
	MOVQ n+16(FP), CX
	MOVQ table+32(FP), R8
	MOVBLZX value+24(FP), AX
	VMOVD AX, X3
	VPBROADCASTB X3, Y3
	MOVL $8, AX
	VMOVD AX, X2
	VPBROADCASTD X2, Y2
	VPXOR Y1, Y1, Y1
	XORL DX, DX

loop:
	VPCMPEQB (SI), Y3, Y0
	VPMOVMSKB Y0, AX
	WHERE8
	WHERE8
	WHERE8
	WHERE8
	ADDQ $32, SI
	SUBQ $32, CX
	JNZ  loop
	VZEROUPPER
	MOVQ DX, count+40(FP)
	RET

#define COMPARE4(op, at, y) \
	VMOVDQU at(BX), y \
	op      at(AX), y, y

// COMPARE16 packs sixteen masks into bytes. Packing goes by lane, so the halves are then interleaved.
#define COMPARE16(op) \
	COMPARE4(op, 0, Y0)       \
	COMPARE4(op, 32, Y1)      \
	COMPARE4(op, 64, Y2)      \
	COMPARE4(op, 96, Y3)      \
	VPACKSSDW    Y1, Y0, Y0   \
	VPACKSSDW    Y3, Y2, Y2   \
	VPACKSSDW    Y2, Y0, Y0   \
	VPACKSSWB    Y0, Y0, Y0   \
	VEXTRACTI128 $1, Y0, X1   \
	VPUNPCKLWD   X1, X0, X0   \
	VPABSB       X0, X0       \
	VPXOR        X4, X0, X0   \
	VMOVDQU      X0, (DI)     \
	ADDQ         $128, AX     \
	ADDQ         $128, BX     \
	ADDQ         $16, DI      \
	SUBQ         $16, CX

// func compareAVX2(flags *bool, a, b *int64, n int, less, negated bool)
TEXT ·compareAVX2(SB), NOSPLIT, $0-34
	MOVQ flags+0(FP), DI
	MOVQ a+8(FP), AX
	MOVQ b+16(FP), BX
	MOVQ n+24(FP), CX
	MOVBLZX negated+33(FP), DX
	VMOVD DX, X4
	VPBROADCASTB X4, X4
	CMPB less+32(FP), $0
	JEQ  equal

lower:
	COMPARE16(VPCMPGTQ)
	JNZ lower
	VZEROUPPER
	RET

equal:
	COMPARE16(VPCMPEQQ)
	JNZ equal
	VZEROUPPER
	RET
