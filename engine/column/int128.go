package column

import (
	"cmp"
	"math/big"
	"math/bits"
)

// Int128 is a signed integer in two's complement: the digits of a DECIMAL.
type Int128 struct {
	Lo uint64
	Hi int64
}

// Int128Of widens n.
func Int128Of(n int64) Int128 { return Int128{uint64(n), n >> 63} }

// Int64 narrows x, and reports whether it fits.
func (x Int128) Int64() (int64, bool) { return int64(x.Lo), x.Hi == int64(x.Lo)>>63 }

// Add returns x+y, wrapped around if it does not fit, and whether it fits.
func (x Int128) Add(y Int128) (Int128, bool) {
	lo, carry := bits.Add64(x.Lo, y.Lo, 0)
	hi := x.Hi + y.Hi + int64(carry)
	return Int128{lo, hi}, (x.Hi^hi)&(y.Hi^hi) >= 0
}

// Neg returns -x.
func (x Int128) Neg() Int128 {
	lo, borrow := bits.Sub64(0, x.Lo, 0)
	return Int128{lo, -x.Hi - int64(borrow)}
}

// Abs returns the magnitude of x.
func (x Int128) Abs() Int128 {
	if x.Hi < 0 {
		return x.Neg()
	}
	return x
}

// Mul returns x*y, and whether it fits.
func (x Int128) Mul(y Int128) (Int128, bool) {
	a, b := x.Abs(), y.Abs()
	if a.Hi == 0 {
		a, b = b, a
	}
	hi, lo := bits.Mul64(a.Lo, b.Lo)
	over, cross := bits.Mul64(uint64(a.Hi), b.Lo)
	hi, carry := bits.Add64(hi, cross, 0)
	product := Int128{lo, int64(hi)}
	fits := b.Hi == 0 && over|carry == 0 && product.Hi >= 0
	if x.Hi^y.Hi < 0 {
		return product.Neg(), fits
	}
	return product, fits
}

// Compare returns -1, 0 or +1 as x is less than, equal to or greater than y.
func (x Int128) Compare(y Int128) int {
	if x.Hi != y.Hi {
		return cmp.Compare(x.Hi, y.Hi)
	}
	return cmp.Compare(x.Lo, y.Lo)
}

// Fits reports whether x has at most the given number of digits.
func (x Int128) Fits(digits int) bool {
	a := x.Abs()
	return a.Hi >= 0 && a.Compare(Pow10(digits)) < 0
}

// Big returns x as a big integer, for arithmetic that needs more room.
func (x Int128) Big() *big.Int {
	n := big.NewInt(x.Hi)
	return n.Add(n.Lsh(n, 64), new(big.Int).SetUint64(x.Lo))
}

// Int128OfBig narrows n, and reports whether it fits.
func Int128OfBig(n *big.Int) (Int128, bool) {
	hi := new(big.Int).Rsh(n, 64)
	lo := new(big.Int).Sub(n, new(big.Int).Lsh(hi, 64))
	return Int128{lo.Uint64(), hi.Int64()}, n.BitLen() < 128
}

// Pow10 returns 10^n, for n up to MaxDecimalDigits.
func Pow10(n int) Int128 { return powersOfTen[n] }

var powersOfTen = func() (powers [MaxDecimalDigits + 1]Int128) {
	powers[0] = Int128Of(1)
	for i := 1; i < len(powers); i++ {
		powers[i], _ = powers[i-1].Mul(Int128Of(10))
	}
	return powers
}()
