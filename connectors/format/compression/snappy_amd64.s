#include "go_asm.h"
#include "textflag.h"

#define WINDOW 512

// A sequence of more than SHORT bytes needs more than one store. If the last window had many such LONGS, all get them, which saves mispredictions.
#define SHORT (3*WINDOW)(SP)
#define LONGS (3*WINDOW+4)(SP)

#define BROADCAST(value, y, x) \
	MOVL $value, AX \
	VMOVD AX, x \
	VPBROADCASTD x, y

// func decodeSequences(dst, src []byte, written, read int, t *snappyTables) (nowWritten, nowRead int)
//
// SI and DI are the places in src and dst, R11 and R12 their limits, R13 the start of dst, and R14 the tables.
TEXT ·decodeSequences(SB), 0, $1544-88
	MOVQ dst_base+0(FP), R13
	MOVQ dst_len+8(FP), R12
	LEAQ -const_snappyMargin(R13)(R12*1), R12
	MOVQ written+48(FP), DI
	ADDQ R13, DI
	MOVQ src_base+24(FP), SI
	MOVQ src_len+32(FP), R11
	LEAQ -const_snappyMargin(SI)(R11*1), R11
	ADDQ read+56(FP), SI
	MOVQ t+64(FP), R14
	BROADCAST(0x03030303, Y8, X8)
	BROADCAST(0xC3C3C3C3, Y9, X9)  // the bits that are clear in the tag of a literal of up to 16 bytes
	BROADCAST(0x0F0F0F0F, Y10, X10)
	BROADCAST(0x10101010, Y11, X11)
	BROADCAST(0x70707070, Y12, X12)
	BROADCAST(0x05030200, Y13, X13) // the size of each kind of copy
	VBROADCASTI128 snappyTables_pattern(R14), Y14
	VPXOR Y7, Y7, Y7
	MOVL $0, LONGS

	// For each byte of a window of src, which ends at R15, describe the sequence that would start there: its size in src,
	// where its copy starts, and its literal's length. The next sequence is then one load away, at R8 from the present one.
window:
	CMPQ SI, R11
	JAE  done
	LEAQ WINDOW(SI), R15
	CMPQ R15, R11
	CMOVQHI R11, R15
	CMPL LONGS, $8
	SBBL AX, AX
	ANDL $16, AX
	MOVL AX, SHORT
	MOVL $0, LONGS
	MOVQ SP, R8
	SUBQ SI, R8
	MOVQ SI, AX

describe:
	VMOVDQU (AX), Y0
	VPAND Y9, Y0, Y1
	VPCMPEQB Y7, Y1, Y1
	VPSRLW $2, Y0, Y2
	VPAND Y10, Y2, Y2
	VPSUBB Y1, Y2, Y2
	VPAND Y1, Y2, Y2
	VMOVDQU Y2, (2*WINDOW)(AX)(R8*1)
	VPADDB Y14, Y2, Y3
	VPSUBB Y1, Y2, Y2
	VMOVDQU Y2, WINDOW(AX)(R8*1)
	VMOVDQU 1(AX), Y4          // the byte after each literal is in one of two vectors
	VMOVDQU 17(AX), Y5
	VPADDB Y12, Y3, Y6
	VPSHUFB Y6, Y4, Y4
	VPSUBB Y11, Y3, Y3
	VPSHUFB Y3, Y5, Y5
	VPOR Y4, Y5, Y4
	VPBLENDVB Y1, Y4, Y0, Y0
	VPAND Y8, Y0, Y0
	VPSHUFB Y0, Y13, Y0
	VPADDB Y2, Y0, Y0
	VMOVDQU Y0, (AX)(R8*1)
	ADDQ $32, AX
	CMPQ AX, R15
	JB   describe
	PCALIGN $64

	// R9 is the size in src, R10 the literal's length, BX the offset, CX the whole length, and DX where the bytes come from.
sequence:
	CMPQ DI, R12
	JAE  done
	MOVBLZX (SI)(R8*1), R9
	MOVBLZX WINDOW(SI)(R8*1), BX
	MOVBLZX (2*WINDOW)(SI)(R8*1), R10
	MOVBLZX (SI)(BX*1), AX
	MOVL 1(SI)(BX*1), BX
	MOVL snappyTables_length(R14)(AX*4), CX
	ANDL snappyTables_offsetMask(R14)(AX*4), BX
	ADDL snappyTables_offsetBase(R14)(AX*4), BX
	ADDL R10, CX
	MOVQ DI, DX
	SUBQ BX, DX
	CMPQ DX, R13
	JLT  apart
	CMPL BX, CX
	JB   apart
	NEGQ R10
	VMOVDQU (snappyTables_prefix+16)(R14)(R10*1), X1
	VMOVDQU (DX), X0
	VPBLENDVB X1, 1(SI), X0, X0
	VMOVDQU X0, (DI)
	CMPL CX, SHORT
	JA   long

next:
	ADDQ CX, DI
	ADDQ R9, SI
	CMPQ SI, R15
	JB   sequence
	JMP  window

long:
	VMOVDQU 16(DX), Y0
	VMOVDQU 48(DX), Y1
	VMOVDQU Y0, 16(DI)
	VMOVDQU Y1, 48(DI)
	CMPL CX, $17
	SBBL $-1, LONGS
	JMP  next

	// The copy reads what this sequence writes, or is no copy. So the literal goes first.
apart:
	TESTL R10, R10
	JZ   alone
	VMOVDQU 1(SI), X0
	VMOVDQU X0, (DI)
	ADDQ R10, DI
	ADDQ R10, DX
	SUBL R10, CX
	LEAQ 1(SI)(R10*1), SI
	SUBL R10, R9
	DECL R9

alone:
	TESTL BX, BX
	JZ   literal
	CMPQ DX, R13
	JLT  done
	CMPL BX, $16
	JAE  sixteens
	MOVL snappyTables_period(R14)(BX*4), R10
	SHLL $4, BX
	VMOVDQU (DX), X0
	VPSHUFB snappyTables_pattern(R14)(BX*1), X0, X0
	XORL BX, BX

repeat:
	VMOVDQU X0, (DI)(BX*1)
	ADDL R10, BX
	VMOVDQU X0, (DI)(BX*1)
	ADDL R10, BX
	VMOVDQU X0, (DI)(BX*1)
	ADDL R10, BX
	VMOVDQU X0, (DI)(BX*1)
	ADDL R10, BX
	CMPL BX, CX
	JB   repeat
	JMP  next

literal: // one whose length takes at most a byte. Longer ones are worth a call of memmove
	TESTB $3, AX
	JNZ  done
	LEAQ 1(SI), DX
	LEAQ 1(CX), R9
	CMPL AX, $(60<<2)
	JB   sixteens
	JA   done
	MOVBLZX 1(SI), CX
	INCL CX
	INCQ DX
	LEAQ 2(CX), R9
	LEAQ (SI)(CX*1), AX
	CMPQ AX, R11
	JAE  done
	LEAQ (DI)(CX*1), AX
	CMPQ AX, R12
	JAE  done

sixteens:
	XORL BX, BX

sixteen:
	VMOVDQU (DX)(BX*1), X0
	VMOVDQU X0, (DI)(BX*1)
	ADDL $16, BX
	CMPL BX, CX
	JB   sixteen
	JMP  next

done:
	VZEROUPPER
	SUBQ R13, DI
	SUBQ src_base+24(FP), SI
	MOVQ DI, nowWritten+72(FP)
	MOVQ SI, nowRead+80(FP)
	RET
