package records

import (
	"errors"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/infer"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/fieldname"
)

// guess says how far a codec's inferred columns can be trusted. A sample is evidence, and never a contract.
type guess struct {
	sample Sample
	// complete is set if the sample was all the input that there will be.
	complete bool
	// plain is set if the sample was in no format.
	plain bool
	// recalled is set if a checkpoint gave the columns, whose types must then stay as they are.
	recalled bool
	// open is set if the types leave room for later values, since the statement cannot start again.
	open bool
	// asked has the fields that were added for the query's sake.
	asked []*connectors.Asked
	// outgrown is set once a new field has been found for which the statement starts again.
	outgrown *atomic.Bool
}

var errNewField = errors.New("a record has a field that the sample lacks")

// isComplete reports whether some text, of which inference has used a part, is all that an input will ever hold.
func (c *Codec) isComplete(text, used format.Sample) bool {
	whole := func(e format.Excerpt) bool { return e.AtStart && e.AtEnd }
	if len(used) != len(text) || slices.ContainsFunc(used, func(e format.Excerpt) bool { return !whole(e) }) {
		return false
	} else if c.sample.Files == nil { // a pipe has ended, but a later run of a job may bring another
		return len(text) > 0 && !c.req.InferenceCache.Resumable
	}
	files := 0
	return c.sample.Finite && c.sample.Files(func(format.File) error {
		if files++; files > len(text) {
			return errSeen
		}
		return nil
	}) == nil
}

// isGuessed reports whether the columns came from a sample of values, rather than from a declaration or a schema.
func (c *Codec) isGuessed() bool { return slices.Contains(c.inferred, true) }

// gainsFields reports whether later records may have fields that are not among the columns.
func (c *Codec) gainsFields() bool {
	return c.isGuessed() && c.Format.Sparse && !c.Format.Updating && !c.req.InferenceCache.Strict
}

// meetNeeds gives the inferred columns what the statement needs of them: the fields that it names, and room for later values.
func (c *Codec) meetNeeds() error {
	if !c.isGuessed() {
		return nil
	}
	cache := c.req.InferenceCache
	needs, record := cache.Needs[c.label], column.RowOf(c.req.Columns...)
	if c.gainsFields() && !c.complete {
		var err error
		if record, err = c.withFields(record, needs.Fields, needs.AllFields); err != nil {
			return err
		}
	}
	record.Fields = slices.Clone(record.Fields)
	for _, wider := range needs.Widened {
		if i := fieldname.Find(record.Fields, wider.Name); i >= 0 {
			record.Fields[i].Type = infer.Extend(wider.Type, record.Fields[i].Type)
		}
	}
	if c.Format.AllText && !c.recalled {
		record = infer.Untyped(record, column.RowOf(c.req.Columns...), cache.Open)
	}
	switch {
	case c.recalled:
	case cache.Strict || c.Format.Updating:
		record = record.ReplaceLeaves(infer.Strict)
	case c.complete:
		record = record.ReplaceLeaves(infer.Final)
	case cache.Open || !c.sample.Finite:
		record, c.open = record.ReplaceLeaves(infer.Open), true
	default:
		record = record.ReplaceLeaves(infer.Provisional)
	}
	c.req.Columns, c.inferred = record.Fields, slices.Repeat([]bool{true}, len(record.Fields))
	c.outgrown = new(atomic.Bool)
	return nil
}

// withFields adds the fields that a query names. Finite input is searched for them, and those that it never has stay out.
func (c *Codec) withFields(record column.Type, fields []*connectors.Asked, all bool) (_ column.Type, err error) {
	if all {
		return c.survey(record, nil)
	}
	for _, f := range fields {
		switch _, found := infer.At(record, f.Path); {
		case found:
		case c.sample.Scan == nil:
			record, c.asked = infer.WithField(record, f.Path, column.Variant.Type()), append(c.asked, f)
			f.Pending = true
		default:
			if record, err = c.survey(record, f.Path); err != nil {
				return record, err
			}
		}
	}
	return record, nil
}

// addRest adds the hidden column for the fields that are not columns and, if the statement's output can carry those, the same to each ROW.
func (c *Codec) addRest() {
	if !c.gainsFields() || c.complete {
		return
	}
	for i, f := range c.req.Columns {
		if c.open && c.req.InferenceCache.Carries && c.schema(nil).IsInferred(i) {
			c.req.Columns[i].Type = infer.WithRest(f.Type)
		}
	}
	c.req.Columns = append(c.req.Columns, column.Rest())
}

// standing says how the columns stand to the input.
func (c *Codec) standing() engine.Guess {
	switch {
	case c.open:
		return engine.Open
	case c.isGuessed() && !c.complete:
		return engine.Provisional
	case c.plain:
		return engine.PlainText
	}
	return engine.NoGuess
}

// sighting returns what a decoder calls when a field has a value.
func (c *Codec) sighting(path []string) func() {
	i := slices.IndexFunc(c.asked, func(a *connectors.Asked) bool { return slices.EqualFunc(a.Path, path, strings.EqualFold) })
	return func() {
		if i >= 0 && !c.asked[i].Seen.Load() { // a store on every row would be slow
			c.asked[i].Seen.Store(true)
		}
	}
}

// canWiden reports whether the statement would start again with a wider type for a column.
func (c *Codec) canWiden(name string) bool {
	restarter := c.req.InferenceCache.Restarter
	staysUntyped := c.Format.AllText && fieldname.Find(c.req.InferenceCache.Needs[c.label].Widened, name) >= 0
	return !c.open && !staysUntyped && restarter != nil && restarter.CanWiden(c.label, name)
}

// startsAgain reports whether the statement starts again, now that a field has been found which is not among the columns.
func (c *Codec) startsAgain() bool {
	restarter := c.req.InferenceCache.Restarter
	if c.outgrown == nil || c.sample.Scan == nil || !c.gainsFields() || restarter == nil || !restarter.ClaimNewField(c.label) {
		return false
	}
	c.outgrown.Store(true)
	return true
}
