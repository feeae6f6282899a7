package randomquery

import (
	"fmt"
	"math"
	"slices"
)

// Every table has these columns.
const (
	tableColumns                       = "k INT, ts TIMESTAMP(3), v BIGINT, d %s, s STRING"
	keyColumn, timeColumn, valueColumn = 0, 1, 2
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

	arrived     []change
	contents    []row
	idle, ended bool
}

func (g *generator) table(name string) *table {
	t := &table{name: name, watermarked: g.watermarked, delay: g.seconds(0, 4), finite: g.chance(10)}
	t.fractionType = pick(g, "DOUBLE", "DOUBLE", "DECIMAL(10, 2)")
	if g.watermarked {
		t.updating, t.keyed = g.disrupts(15), g.disrupts(8)
	} else {
		t.updating, t.keyed = g.chance(55), g.chance(30)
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
		rows: func() []row { return t.contents },
	}
}

func (t *table) contentsAfter(changes []change) (rows []row) {
	for _, c := range changes {
		rows = t.apply(rows, c)
	}
	return rows
}

func (t *table) apply(rows []row, c change) []row {
	if t.keyed || c.weight < 0 {
		if i := t.find(rows, c.row); i >= 0 {
			rows = slices.Delete(rows, i, i+1)
		}
	}
	if c.weight > 0 {
		return append(rows, c.row)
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
		if c.weight > 0 || t.keyed || t.find(t.contents, c.row) >= 0 {
			t.arrived, t.contents = append(t.arrived, c), t.apply(t.contents, c)
		}
	}
}

// watermark is the time up to which windows show. Those of a table that updates never wait.
func (t *table) watermark() instant {
	if t.idle || t.finite || t.updating || t.keyed {
		return math.MaxInt64
	}
	at := instant(math.MinInt64)
	for _, c := range t.arrived {
		at = max(at, c.row[timeColumn].(instant)-t.delay)
	}
	return at
}

// changes returns n changes whose times begin before 1970, and are in order but for the table's delay.
func (g *generator) changes(t *table, n int) []change {
	var present []row
	now := g.seconds(-12, 0)
	return repeat(n, func() change {
		if g.IntN(n) < 60 {
			now += pick[instant](g, 0, 0, 0, 1, 1, 2, 5) * second
		}
		c := change{g.row(t, now, n), 1}
		if len(present) > 0 && g.chance(42) {
			old := pick(g, present...)
			// Only a table that updates, and has no versions, may touch a row that is behind its watermark.
			reachable := !t.watermarked || t.updating && !t.keyed || old[timeColumn].(instant) >= now-t.delay
			if reachable && t.updating && g.chance(70) {
				c = change{old, -1}
			} else if reachable && g.chance(50) {
				c.row = old
			}
		}
		present = t.apply(present, c)
		return c
	})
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
