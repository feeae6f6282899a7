package file

import (
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
)

// Sample implements engine.Sampler.
func (t *finiteTable) Sample(columns []int) (engine.Statistics, bool) {
	opened, err := t.Open(columns)
	if err != nil {
		return engine.Statistics{}, false
	}
	return engine.SampleSource(opened.(*source), column.TypesOf(xslices.Pick(t.Describe().Columns, columns)))
}

// Sample implements engine.Sampler, with the files as they are now.
func (t *tailTable) Sample(columns []int) (engine.Statistics, bool) {
	return (&finiteTable{schema: t.schema, at: t.at, list: t.present, present: t.present}).Sample(columns)
}
