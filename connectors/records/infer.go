package records

import (
	"fmt"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/engine/column"
)

// Infer returns the codec for reading: c, with what its request left open taken from a sample.
func (c *Codec) Infer(sample Sample) (*Codec, error) {
	container := c.Format.Container
	switch {
	case container != nil && sample.Files == nil:
		return nil, fmt.Errorf("%s: %s can be read only from a whole file; save it to one first", sample.Label, c.Format.Name)
	case len(c.req.Columns) > 0:
		return c, nil
	case container != nil:
		return c.inferContainer(sample)
	}
	return nil, fmt.Errorf("reading %s needs its columns; declare them, as in %s(..., columns => 'id BIGINT, name STRING')",
		c.Format.Name, strings.TrimSuffix(c.req.Owner, "()"))
}

// inferContainer takes each column from the first file that has it.
func (c *Codec) inferContainer(sample Sample) (*Codec, error) {
	inferred := *c
	err := sample.Files(func(f format.File) error {
		columns, err := c.Format.Container.Columns(f, c.Values)
		known := inferred.req.Columns
		for _, found := range columns {
			if !slices.ContainsFunc(known, func(k column.Field) bool { return strings.EqualFold(k.Name, found.Name) }) {
				inferred.req.Columns = append(inferred.req.Columns, found)
			}
		}
		return err
	})
	if err == nil && len(inferred.req.Columns) == 0 {
		err = fmt.Errorf("%s: there is no file to take columns from; declare them", sample.Label)
	}
	return &inferred, err
}
