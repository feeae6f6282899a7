package records

import (
	"slices"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/engine"
)

// Projection reads some of a layout's columns. It is safe for concurrent use.
type Projection struct {
	Codec *Codec
	// A container has a Scanner, and any other format has a Framing.
	format.Framing
	Scanner func(format.File) (format.Units, error)

	format     format.Format
	columns    []layoutColumn // a decoded column's index is among the wanted ones
	schema     format.Schema
	needsLines bool
	keyFilters []engine.Comparison // whose columns are indexes of keys
}

// Project returns the projection of the columns at the given indexes.
func (l *Layout) Project(columns []int) (p *Projection, err error) {
	p = &Projection{Codec: l.codec}
	var wanted []int
	for _, i := range columns {
		c := l.columns[i]
		if c.from == fromRecord {
			if !slices.Contains(wanted, c.index) {
				wanted = append(wanted, c.index)
			}
			c.index = slices.Index(wanted, c.index)
		}
		p.columns = append(p.columns, c)
		p.needsLines = p.needsLines || c.from == fromMetadata && Metadata(c.index) == Line
	}
	p.schema = l.codec.schema(wanted)
	if container := l.codec.Format.Container; container != nil {
		p.Scanner = func(f format.File) (format.Units, error) { return container.Scan(f, p.schema) }
	} else {
		p.format, err = l.codec.Format.Open(p.schema, l.codec.Values)
		p.Framing = p.format
	}
	return p, err
}

// Prune implements engine.Pruner, for partition keys and for the columns of a container that can skip rows.
func (p *Projection) Prune(comparisons []engine.Comparison) (used []engine.Comparison, _ error) {
	container := p.Codec.Format.Container
	for _, c := range comparisons {
		at, filter := p.columns[c.Column], c
		filter.Column = at.index
		switch {
		case at.from == fromKey:
			used, p.keyFilters = append(used, c), append(p.keyFilters, filter)
		case at.from == fromRecord && container != nil && container.Prunes:
			used, p.schema.Filters = append(used, c), append(p.schema.Filters, filter)
		}
	}
	return used, nil
}

// Excludes reports whether a file's partition keys fail one of the comparisons that Prune accepted.
func (p *Projection) Excludes(from *Provenance) bool {
	return slices.ContainsFunc(p.keyFilters, func(f engine.Comparison) bool {
		key := from.Keys[f.Column]
		return key.IsNull(0) || !format.MayMatch(key, f)
	})
}

// Wanted returns the index by which the format knows a column, if the format decodes it.
func (p *Projection) Wanted(column int) (index int, decoded bool) {
	return p.columns[column].index, p.columns[column].from == fromRecord
}

// NeedsLines reports whether a Morsel must have its Line.
func (p *Projection) NeedsLines() bool { return p.needsLines }

// TakeFilter implements engine.FilteringSource, for the columns of a container that can skip rows.
func (p *Projection) TakeFilter(f engine.ScanFilter) bool {
	if container := p.Codec.Format.Container; container == nil || !container.Prunes {
		return false
	}
	f.Columns = slices.Clone(f.Columns)
	for i, c := range f.Columns {
		var decoded bool
		if f.Columns[i], decoded = p.Wanted(c); !decoded {
			return false
		}
	}
	p.schema.ScanFilters = append(p.schema.ScanFilters, f)
	return true
}
