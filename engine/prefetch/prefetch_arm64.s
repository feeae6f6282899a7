#include "textflag.h"

// func Ahead(a, b *byte)
TEXT ·Ahead(SB), NOSPLIT, $0-16
	MOVD a+0(FP), R0
	MOVD b+8(FP), R1
	PRFM 128(R0), PSTL1KEEP
	PRFM 128(R1), PSTL1KEEP
	RET
