package aggregate

import (
	"math"
	"math/big"
)

// productSum keeps Σxy exactly, so that subtracting ΣxΣy from it loses nothing to cancellation.
type productSum struct {
	products floatSum
	errors   floatSum // the rounding errors of the products, summed apart so that neither sum overflows two floats
}

func (p *productSum) add(in Input, xs, ys []float64) {
	p.products.prefetchFor(in)
	p.errors.prefetchFor(in)
	for _, row := range in.Rows {
		product := float64(xs[row] * ys[row])
		p.products.addTimes(in.Groups[row], product, in.weight(row))
		p.errors.addTimes(in.Groups[row], math.FMA(xs[row], ys[row], -product), in.weight(row))
	}
}

// spread returns rows*Σxy - ΣxΣy, which is rows² times the covariance. Each sum is read to twice a
// float's precision, which depends on its value alone. That is enough unless nearly all digits cancel.
func (p *productSum) spread(group int32, x, y *floatSum) float64 {
	rows := x.of[group].rows
	if math.IsNaN(p.errors.total(group)) || math.IsInf(p.products.total(group), 0) {
		return math.NaN()
	} else if rows == 1 {
		return 0
	}
	n := float64(rows)
	sumX, restX := x.rounded(group)
	sumY, restY := y.rounded(group)
	products, rest := p.products.rounded(group)
	rest += p.errors.total(group)
	scaled, crossed := float64(n*products), float64(sumX*sumY)
	crossedRest := math.FMA(sumX, sumY, -crossed)
	if x == y {
		crossedRest = math.FMA(2*sumX, restX, crossedRest)
	} else {
		crossedRest = math.FMA(sumX, restY, math.FMA(sumY, restX, crossedRest))
	}
	lost := math.FMA(n, rest, math.FMA(n, products, -scaled)) - crossedRest
	if spread := (scaled - crossed) + lost; math.Abs(spread) > max(math.Abs(scaled)*0x1p-48, math.Abs(lost)) {
		return spread
	}
	exact, exactX := p.products.exact(group), x.exact(group)
	spread, _ := exact.Add(exact, p.errors.exact(group)).Mul(exact, big.NewFloat(n)).Sub(exact, exactX.Mul(exactX, y.exact(group))).Float64()
	return spread
}
