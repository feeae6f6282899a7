#include "textflag.h"

// func Ahead(a, b *byte)
TEXT ·Ahead(SB), NOSPLIT, $0-16
	MOVQ a+0(FP), AX
	MOVQ b+8(FP), BX
	PREFETCHT0 128(AX)
	PREFETCHT0 128(BX)
	RET
