package function

import (
	"fmt"

	"github.com/streamsql/streamsql/engine/column"
)

// bitwiseFunctions are DuckDB's and PostgreSQL's operators on bits.
func bitwiseFunctions() []*Function {
	const integers, shift = "a INT, b INT -> BIGINT", "a INT, bits INT -> BIGINT"
	return []*Function{{
		Name: "&", Signature: integers, bind: total(binary(func(a, b int64) int64 { return a & b })),
		Doc:     "The bits that are set in both.",
		Example: "6 & 3", Want: "2",
	}, {
		Name: "|", Signature: integers, bind: total(binary(func(a, b int64) int64 { return a | b })),
		Doc:     "The bits that are set in either.",
		Example: "6 | 3", Want: "7",
	}, {
		Name: "xor", Signature: integers, bind: total(binary(func(a, b int64) int64 { return a ^ b })),
		Doc:     "The bits that are set in just one.",
		Example: "XOR(6, 3)", Want: "5",
	}, {
		Name: "<<", Signature: shift, bind: fallible2(shiftLeft),
		Doc:     "Shifts the bits to the left. Overflow is an error.",
		Example: "1 << 20", Want: "1048576",
	}, {
		Name: ">>", Signature: shift,
		Doc:     "Shifts the bits to the right, keeping the sign.",
		Example: "1048576 >> 10", Want: "1024",
		bind: fallible2(func(a, bits int64) (int64, error) { return a >> max(bits, 0), checkShift(bits) }),
	}}
}

func checkShift(bits int64) error {
	if bits < 0 {
		return fmt.Errorf("cannot shift by %d bits; shift the other way", bits)
	}
	return nil
}

func shiftLeft(a, bits int64) (int64, error) {
	if err := checkShift(bits); err != nil {
		return 0, err
	} else if a<<bits>>bits != a {
		return 0, overflow(fmt.Sprintf("%d << %d", a, bits), column.BigInt.Type())
	}
	return a << bits, nil
}
