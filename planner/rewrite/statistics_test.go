package rewrite

import (
	"math/rand/v2"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

// shop has the rows of some tables, and then the number of values in each column. One with as many values as rows is a key.
var shop = map[string][]int64{
	"items":     {4e6, 1e6, 1e5, 50},
	"orders":    {1e6, 1e6, 1e5, 1000},
	"customers": {1e5, 1e5, 5},
	"products":  {1e5, 1e5, 500},
	"clicks":    {1e6, 1e5, 1e5},
}

// withStatistics makes those tables finite and columnar, except for clicks.
func withStatistics(name string, t table) engine.Table {
	if shop[name] == nil {
		return t
	}
	t.Label, t.Finite, t.Columnar = name, name != "clicks", true
	return sampled{t, shop[name][0], shop[name][1:]}
}

type sampled struct {
	table
	rows   int64
	values []int64
}

func (t sampled) Bytes() int64 { return 20 * t.rows }

func (t sampled) Sample(columns []int) (engine.Statistics, bool) {
	sample := &column.Chunk{Len: engine.SampleRows}
	for _, c := range columns {
		v, random := column.NewVector(column.Int.Type(), sample.Len), rand.New(rand.NewPCG(1, uint64(c)))
		for i := range v.Ints {
			if v.Ints[i] = int64(i); t.values[c] < t.rows {
				v.Ints[i] = random.Int64N(t.values[c])
			}
		}
		sample.Columns = append(sample.Columns, v)
	}
	return engine.Statistics{Rows: t.rows, Sample: sample}, true
}
