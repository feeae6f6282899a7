#include "go_asm.h"
#include "textflag.h"

#define BROADCAST(value, y, x) \
	MOVQ $value, AX \
	VMOVQ AX, x \
	VPBROADCASTQ x, y

// func shortIntsAVX2(dst *Short, values *int64, n int)
TEXT ·shortIntsAVX2(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ values+8(FP), SI
	MOVQ n+16(FP), CX
	BROADCAST(0x0101010101010101, Y8, X8)
	BROADCAST(64, Y9, X9)
	BROADCAST(const_tagZero, Y10, X10)
	BROADCAST(0x0100000000000000, Y11, X11)
	MOVQ $0x0001020304050607, AX // a shuffle that reverses each word
	VMOVQ AX, X12
	MOVQ $0x08090A0B0C0D0E0F, AX
	VPINSRQ $1, AX, X12, X12
	VINSERTI128 $1, X12, Y12, Y12
	VPXOR Y7, Y7, Y7

loop:
	VPERMQ $0xD8, (SI), Y0 // in the order that unpacking will undo
	VPCMPGTQ Y0, Y7, Y1    // the sign
	VPXOR Y0, Y1, Y2
	VPSRLQ $8, Y2, Y3      // each byte below one that is set is set
	VPOR Y3, Y2, Y2
	VPSRLQ $16, Y2, Y3
	VPOR Y3, Y2, Y2
	VPSRLQ $32, Y2, Y3
	VPOR Y3, Y2, Y2
	VPMINUB Y8, Y2, Y2
	VPSADBW Y7, Y2, Y2     // the size
	VPSLLQ $3, Y2, Y3
	VPSUBQ Y3, Y9, Y3
	VPSHUFB Y12, Y0, Y0
	VPSRLVQ Y3, Y0, Y0     // the digits
	VPSRLQ $56, Y1, Y1
	VPADDQ Y10, Y2, Y3
	VPXOR Y1, Y3, Y3
	VPSLLQ $8, Y0, Y4
	VPOR Y3, Y4, Y4        // Lo
	VPSLLQ $56, Y2, Y2
	VPADDQ Y11, Y2, Y2
	VPSRLQ $56, Y0, Y0
	VPOR Y2, Y0, Y0        // Hi
	VPUNPCKLQDQ Y0, Y4, Y1
	VPUNPCKHQDQ Y0, Y4, Y2
	VMOVDQU Y1, (DI)
	VMOVDQU Y2, 32(DI)
	ADDQ $32, SI
	ADDQ $64, DI
	SUBQ $4, CX
	JNZ  loop
	VZEROUPPER
	RET
