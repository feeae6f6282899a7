#include "textflag.h"

#define REPEAT(c, X) \
	MOVBLZX c, AX               \
	IMUL3L  $0x01010101, AX, AX \
	MOVD    AX, X               \
	PSHUFD  $0, X, X

// PAIRS16 marks the pairs that start in the 16 bytes from an offset.
#define PAIRS16(from, marks) \
	MOVOU    from(SI), X2       \
	MOVOU    from(SI)(DI*1), X3 \
	PCMPEQB  X0, X2             \
	PCMPEQB  X1, X3             \
	PAND     X3, X2             \
	PMOVMSKB X2, marks          \
	SHLQ     $from, marks

// func pairsSSE2(text *byte, gap int, first, last byte) uint64
TEXT ·pairsSSE2(SB), NOSPLIT, $0-32
	MOVQ text+0(FP), SI
	MOVQ gap+8(FP), DI
	REPEAT(first+16(FP), X0)
	REPEAT(last+17(FP), X1)
	PAIRS16(0, AX)
	PAIRS16(16, BX)
	PAIRS16(32, CX)
	PAIRS16(48, DX)
	ORQ  BX, AX
	ORQ  DX, CX
	ORQ  CX, AX
	MOVQ AX, ret+24(FP)
	RET

// TRIPLES32 marks the places, of the 32 from an offset, that have the part's first, middle and last bytes.
#define TRIPLES32(from, marks) \
	VPCMPEQB  from(AX), Y0, Y3        \
	VPCMPEQB  from(AX)(R8*1), Y1, Y4  \
	VPCMPEQB  from(AX)(R9*1), Y2, Y5  \
	VPAND     Y4, Y3, Y3              \
	VPAND     Y5, Y3, Y3              \
	VPMOVMSKB Y3, marks

// func candidatesAVX2(dst []int32, texts []string, rows []int32, part string) (count int)
//
// AX is the block, BX the number of places from there on, and R8 and R9 the offsets of the part's middle and last bytes.
TEXT ·candidatesAVX2(SB), NOSPLIT, $0-96
	MOVQ dst_base+0(FP), DI
	MOVQ texts_base+24(FP), R10
	MOVQ rows_base+48(FP), SI
	MOVQ rows_len+56(FP), CX
	MOVQ part_base+72(FP), AX
	MOVQ part_len+80(FP), R9
	DECQ R9
	MOVQ R9, R8
	SHRQ $1, R8
	VPBROADCASTB (AX), Y0
	VPBROADCASTB (AX)(R8*1), Y1
	VPBROADCASTB (AX)(R9*1), Y2

row:
	MOVL (SI), DX
	MOVL DX, (DI)
	SHLQ $4, DX
	MOVQ (R10)(DX*1), AX
	MOVQ 8(R10)(DX*1), BX
	LEAQ -1(AX)(BX*1), R11 // the last byte
	SUBQ R9, BX
	JLE  next

block:
	CMPQ BX, $64
	JGT  read
	LEAQ 63(AX)(R9*1), DX // a whole block is read, unless it would reach into another page
	XORQ R11, DX
	SHRQ $12, DX
	JNZ  found

read:
	TRIPLES32(0, DX)
	TRIPLES32(32, R12)
	SHLQ $32, R12
	ORQ  R12, DX
	CMPQ BX, $64
	JGT  more
	BZHIQ BX, DX, DX
	NEGQ DX
	SBBQ DX, DX
	ANDL $4, DX
	ADDQ DX, DI

next:
	ADDQ $4, SI
	DECQ CX
	JNZ  row
	VZEROUPPER
	SUBQ dst_base+0(FP), DI
	SHRQ $2, DI
	MOVQ DI, count+88(FP)
	RET

more:
	ADDQ $64, AX
	SUBQ $64, BX
	TESTQ DX, DX
	JZ   block

found:
	ADDQ $4, DI
	JMP  next
