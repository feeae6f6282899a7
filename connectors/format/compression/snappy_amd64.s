#include "go_asm.h"
#include "textflag.h"

#define WINDOW 512

#define BROADCAST(value, y, x) \
	MOVL $value, AX \
	VMOVD AX, x \
	VPBROADCASTB x, y

// func decodeElements(dst, src []byte, written, read int, t *snappyTables) (nowWritten, nowRead int)
//
// SI and DI are the places in src and dst, R11 and R12 their limits, R13 the start of dst, and R14 the tables.
TEXT ·decodeElements(SB), 0, $512-88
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
	BROADCAST(3, Y1, X1)
	BROADCAST(63, Y2, X2)
	BROADCAST(2, Y3, X3)
	MOVL $0x05030200, AX // the size of each kind of copy
	VMOVD AX, X4
	VPBROADCASTD X4, Y4
	VPXOR Y5, Y5, Y5

	// For each byte of a window of src, which ends at R15, note the size of the element that would start there.
	// The next tag is then one load away, at R8 from the present one.
window:
	CMPQ SI, R11
	JAE  done
	LEAQ WINDOW(SI), R15
	CMPQ R15, R11
	CMOVQHI R11, R15
	MOVQ SP, R8
	SUBQ SI, R8
	MOVQ SI, AX

sizes:
	VMOVDQU (AX), Y0
	VPAND Y1, Y0, Y6
	VPSRLW $2, Y0, Y0
	VPAND Y2, Y0, Y0
	VPADDB Y3, Y0, Y0
	VPCMPEQB Y5, Y6, Y7
	VPAND Y7, Y0, Y0
	VPSHUFB Y6, Y4, Y6
	VPOR Y6, Y0, Y0
	VMOVDQU Y0, (AX)(R8*1)
	ADDQ $32, AX
	CMPQ AX, R15
	JB   sizes
	PCALIGN $64

	// AX is the tag, BX the offset, CX the length, DX where the bytes come from, and R9 the size in src.
element:
	CMPQ DI, R12
	JAE  done
	MOVBLZX (SI)(R8*1), R9
	MOVBLZX (SI), AX
	MOVL 1(SI), BX
	MOVL snappyTables_length(R14)(AX*4), CX
	ANDL snappyTables_offsetMask(R14)(AX*4), BX
	ADDL snappyTables_offsetBase(R14)(AX*4), BX
	MOVQ DI, DX
	SUBQ BX, DX
	CMPQ DX, R13
	JLT  done
	CMPL BX, CX
	JB   overlapping
	LEAQ 1(SI), R10
	TESTB $3, AX
	CMOVQEQ R10, DX
	VMOVDQU (DX), Y0
	VMOVDQU Y0, (DI)
	CMPL CX, $32
	JA   secondHalf

next:
	ADDQ CX, DI
	ADDQ R9, SI
	CMPQ SI, R15
	JB   element
	JMP  window

secondHalf:
	VMOVDQU 32(DX), Y0
	VMOVDQU Y0, 32(DI)
	JMP  next

overlapping:
	TESTL BX, BX
	JZ   longLiteral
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

longLiteral: // one whose length takes a single byte. Longer ones are worth a call of memmove
	CMPL AX, $(60<<2)
	JNE  done
	MOVBLZX 1(SI), CX
	INCL CX
	LEAQ 2(SI), DX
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
