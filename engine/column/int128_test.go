package column

import (
	"math/big"
	"testing"

	"pgregory.net/rapid"
)

func TestInt128AgreesWithBigInt(t *testing.T) {
	number := rapid.Custom(func(t *rapid.T) Int128 {
		if rapid.Bool().Draw(t, "small") {
			return Int128Of(rapid.Int64().Draw(t, "n"))
		}
		return Int128{rapid.Uint64().Draw(t, "lo"), rapid.Int64Min(-1<<63+1).Draw(t, "hi")}
	})
	rapid.Check(t, func(t *rapid.T) {
		x, y := number.Draw(t, "x"), number.Draw(t, "y")
		check := func(op string, got Int128, fits bool, want *big.Int) {
			if want.BitLen() == 128 && want.TrailingZeroBits() == 127 { // -2^127 may go either way
				return
			}
			if narrowed, wantFits := Int128OfBig(want); fits != wantFits || fits && got != narrowed {
				t.Fatalf("%v %s %v = %v (fits: %v), want %v", x.Big(), op, y.Big(), got.Big(), fits, want)
			}
		}
		sum, fits := x.Add(y)
		check("+", sum, fits, new(big.Int).Add(x.Big(), y.Big()))
		product, fits := x.Mul(y)
		check("*", product, fits, new(big.Int).Mul(x.Big(), y.Big()))
		if got, want := x.Compare(y), x.Big().Cmp(y.Big()); got != want {
			t.Fatalf("comparing %v with %v gives %d, want %d", x.Big(), y.Big(), got, want)
		}
		if digits := len(x.Abs().Big().String()); x.Fits(20) != (digits <= 20) {
			t.Fatalf("%v has %d digits, but Fits(20) is %v", x.Big(), digits, x.Fits(20))
		}
	})
}
