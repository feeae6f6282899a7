#include "textflag.h"

// MARK32 stores the marks of the 32 bytes at from(SI) in the four at to(DI).
// Y2 holds a, Y3 holds b and Y4 holds below.
#define MARK32(from, to) \
	VMOVDQU   from(SI), Y0 \
	VPMAXUB   Y4, Y0, Y1   \
	VPCMPEQB  Y0, Y1, Y1   \
	VPCMPEQB  Y2, Y0, Y5   \
	VPCMPEQB  Y3, Y0, Y6   \
	VPOR      Y5, Y6, Y5   \
	VPANDN    Y1, Y5, Y5   \
	VPMOVMSKB Y5, AX       \
	NOTL      AX           \
	MOVL      AX, to(DI)

// func markAVX2(bitmap *byte, text unsafe.Pointer, blocks int, a, b, below byte)
TEXT ·markAVX2(SB), NOSPLIT, $0-27
	MOVQ         bitmap+0(FP), DI
	MOVQ         text+8(FP), SI
	MOVQ         blocks+16(FP), CX
	VPBROADCASTB a+24(FP), Y2
	VPBROADCASTB b+25(FP), Y3
	VPBROADCASTB below+26(FP), Y4

loop:
	MARK32(0, 0)
	MARK32(32, 4)
	ADDQ $64, SI
	ADDQ $8, DI
	DECQ CX
	JG   loop

	VZEROUPPER
	RET
