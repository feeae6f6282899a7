package records

import (
	"slices"

	"github.com/streamsql/streamsql/engine"
)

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
