package file

import (
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
)

// Sample implements engine.Sampler.
func (t *finiteTable) Sample(columns []int) (engine.Statistics, bool) {
	projection, err := t.layout.Project(columns)
	if err != nil {
		return engine.Statistics{}, false
	}
	s := t.newSource(projection)
	s.sampling = true
	return engine.SampleSource(s, column.TypesOf(xslices.Pick(t.Describe().Columns, columns)))
}

// Sample implements engine.Sampler, with the files as they are now.
func (t *tailTable) Sample(columns []int) (engine.Statistics, bool) {
	return (&finiteTable{schema: t.schema, at: t.at, list: t.at.Present, present: t.at.Present}).Sample(columns)
}
