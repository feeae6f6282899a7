package randomquery

import (
	"fmt"
	"math"
	"slices"
)

// Every table has these columns.
const (
	tableColumns          = "k INT, ts TIMESTAMP(3), v BIGINT, d %s, s STRING"
	keyColumn, timeColumn = 0, 1
)

var tableFields = []field{{"k", integer, noRole}, {"ts", timestamp, eventTime}, {"v", integer, noRole}, {"d", fraction, noRole}, {"s", text, noRole}}

// change adds or removes a row.
type change struct {
	row    row
	weight int
}

// table is an input.
type table struct {
	name string
	// A finite table has all its changes from the start.
	updating, keyed, finite, watermarked bool
	delay                                instant
	fractionType                         string

	arrived []change
	ended   bool
}

func (g *generator) table(name string) *table {
	t := &table{name: name, watermarked: g.watermarked, delay: g.seconds(0, 4), finite: g.chance(10)}
	t.fractionType = pick(g, "DOUBLE", "DOUBLE", "DECIMAL(10, 2)")
	if g.watermarked {
		t.updating, t.keyed = g.chance(10), g.chance(5)
	} else {
		t.updating, t.keyed = g.chance(55), g.chance(20)
	}
	return t
}

func (t *table) declaration() string {
	columns := fmt.Sprintf(tableColumns, t.fractionType)
	if t.watermarked {
		columns += ", WATERMARK FOR ts AS ts - " + t.delay.interval()
	}
	if t.keyed {
		columns += ", PRIMARY KEY (k) NOT ENFORCED"
	}
	return fmt.Sprintf("CREATE TABLE %s (%s);", t.name, columns)
}

func (t *table) relation() relation {
	return relation{
		sql: t.name, named: true, fields: tableFields, ordered: !t.updating && !t.keyed,
		rows: func() []row { return t.contentsAfter(t.arrived) },
	}
}

func (t *table) contentsAfter(changes []change) (rows []row) {
	for _, c := range changes {
		if t.keyed || c.weight < 0 {
			if i := t.find(rows, c.row); i >= 0 {
				rows = slices.Delete(rows, i, i+1)
			}
		}
		if c.weight > 0 {
			rows = append(rows, c.row)
		}
	}
	return rows
}

// find returns the index of the row that a change to r replaces or removes, or -1.
func (t *table) find(rows []row, r row) int {
	return slices.IndexFunc(rows, func(old row) bool { return t.keyed && old[keyColumn] == r[keyColumn] || slices.Equal(old, r) })
}

// receive takes changes, less any removal whose row shrinking has taken out.
func (t *table) receive(changes []change) {
	for _, c := range changes {
		if c.weight > 0 || t.keyed || t.find(t.contentsAfter(t.arrived), c.row) >= 0 {
			t.arrived = append(t.arrived, c)
		}
	}
}

// watermark is the time up to which windows show. Those of a table that updates never wait.
func (t *table) watermark() instant {
	if t.ended || t.finite || t.updating || t.keyed {
		return math.MaxInt64
	}
	at := instant(math.MinInt64)
	for _, c := range t.arrived {
		at = max(at, c.row[timeColumn].(instant)-t.delay)
	}
	return at
}

// changes returns n changes that are never behind the watermark. Their times begin before 1970.
func (g *generator) changes(t *table, n int) (changes []change) {
	now := g.seconds(-12, 0)
	for range n {
		now += pick[instant](g, 0, 0, 0, 1, 1, 2, 5) * second
		var present []row
		if t.updating || g.chance(15) {
			present = filtered(t.contentsAfter(changes), func(r row) bool {
				return !t.watermarked || t.updating && !t.keyed || r[timeColumn].(instant) >= now-t.delay
			})
		}
		switch roll := g.IntN(100); {
		case len(present) > 0 && t.updating && roll < 30:
			changes = append(changes, change{pick(g, present...), -1})
		case len(present) > 0 && (!t.updating || roll < 42):
			changes = append(changes, change{pick(g, present...), 1})
		default:
			changes = append(changes, change{g.row(t, now, n), 1})
		}
	}
	return changes
}

// row returns a new row for a table of about n.
func (g *generator) row(t *table, now instant, n int) row {
	r := mapped(tableFields, func(f field) value { return g.value(f.kind) })
	if t.keyed || r[keyColumn] != nil {
		r[keyColumn] = int64(g.IntN(4 + n/8))
	}
	if t.watermarked || r[timeColumn] != nil {
		r[timeColumn] = now - g.seconds(0, int(t.delay/second))
	}
	return r
}
