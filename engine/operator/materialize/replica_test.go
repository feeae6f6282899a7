package materialize

import (
	"maps"
	"testing"

	"pgregory.net/rapid"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/spill"
)

// The sum of a replica's output equals the table after each batch of random changes, given as a database logs them.
// With a small budget it moves to disk and back.
func TestReplicaFollowsItsTable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		number := column.BigInt.Type()
		op := spill.New(newReplica(Replica{Row: []column.Type{number, number}, Key: []int{0}}), nil).(*spill.Operator)
		op.UseAccount(&spill.Account{Config: spill.Config{Pool: new(spill.Pool), Budget: rapid.SampledFrom([]int64{1, 2000, 1 << 30}).Draw(t, "budget")}})
		defer op.Close()
		table, emitted := map[int64]int64{}, map[[2]int64]int64{}
		var position int64
		for range 6 {
			var parts [][]*column.Chunk
			log := func(weight, key, value int64, note string) {
				position++
				if len(parts) == 0 || rapid.Bool().Draw(t, "new part") {
					parts = append(parts, []*column.Chunk{column.NewChunk([]column.Type{number, number, column.Bytes.Type()})})
				}
				c := parts[len(parts)-1][0]
				for _, v := range c.Columns {
					v.Extend()
				}
				c.Columns[0].Ints[c.Len], c.Columns[1].Ints[c.Len], c.Columns[2].Strings[c.Len] = key, value, note
				c.Len, c.Weights, c.Positions = c.Len+1, append(c.Weights, weight), append(c.Positions, position)
			}
			if rapid.IntRange(0, 3).Draw(t, "truncate") == 3 {
				clear(table)
				log(-1, 0, 0, "truncate")
			}
			for range rapid.IntRange(0, 12).Draw(t, "changes") {
				key, other := rapid.Int64Range(0, 4).Draw(t, "key"), rapid.Int64Range(0, 4).Draw(t, "other")
				value, exists := table[key]
				_, taken := table[other]
				switch kind := rapid.IntRange(0, 2).Draw(t, "kind"); {
				case !exists || kind == 0:
					table[key] = other
					log(1, key, other, "")
				case kind == 1 && (!taken || other == key):
					delete(table, key)
					table[other] = value
					log(-1, key, -1, "")
					log(1, other, -1, "\x00\x01")
				default:
					delete(table, key)
					log(-1, key, -1, "")
				}
			}
			b := &engine.Batch{Workers: 1}
			changes, err := op.Compute(b, []engine.Delta{engine.DeltaOf(parts...)})
			if err == nil {
				err = b.Drain(changes, func(_ engine.Task, c *column.Chunk) error {
					for i := range c.Len {
						emitted[[2]int64{c.Columns[0].Ints[i], c.Columns[1].Ints[i]}] += c.Weight(i)
					}
					return nil
				})
			}
			want := map[[2]int64]int64{}
			for key, value := range table {
				want[[2]int64{key, value}] = 1
			}
			if maps.DeleteFunc(emitted, func(_ [2]int64, weight int64) bool { return weight == 0 }); err != nil || !maps.Equal(emitted, want) {
				t.Fatalf("got %v and error %v, want %v", emitted, err, want)
			}
		}
	})
}
