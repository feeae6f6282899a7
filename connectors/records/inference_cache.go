package records

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
)

// inferenceKey identifies an input together with the user's format options and column names, so that editing those
// makes it be sampled again. Types are left out, since they are applied after inference.
func (c *Codec) inferenceKey(sample Sample) string {
	var said []string
	for _, spec := range slices.Concat([]option.Spec{FormatOption("").Spec}, c.Format.Options, c.Format.ReadOptions) {
		if given, ok := spec.Find(c.req.Options); ok && !given.Secret {
			said = append(said, spec.Name, given.Value)
		}
	}
	for _, f := range c.req.Columns {
		said = append(said, f.Name)
	}
	return fmt.Sprintf("%s %08x", sample.Label, uint32(xxh3.HashString(sample.Key+"\x00"+strings.Join(said, "\x00"))))
}

// restoreInference uses what an earlier run inferred instead of a sample, and returns the options that it adds.
func (c *Codec) restoreInference(earlier connectors.Inference) (found []option.Given, _ error) {
	for _, name := range slices.Sorted(maps.Keys(earlier.Options)) {
		found = append(found, option.Given{Name: name, Value: earlier.Options[name]})
	}
	if c.req.Columns == nil && len(earlier.Columns) > 0 {
		c.req.Columns, c.inferred = earlier.Columns, slices.Repeat([]bool{earlier.Guessed}, len(earlier.Columns))
	}
	c.sniffing, c.conclusive = false, true
	return found, c.chooseNamed("the checkpoint", option.Given{Name: "format", Value: earlier.Format}, found...)
}

// RecalledKeys returns the partition keys that an earlier run found, if Infer restored that run's inference.
func (c *Codec) RecalledKeys() ([]column.Field, bool) {
	earlier, ok := c.req.InferenceCache.Recalled[c.key]
	return earlier.Keys, ok
}

// cacheInference records what was inferred. Nothing is recorded for empty input, so that a later run samples again.
func (c *Codec) cacheInference(keys []PartitionKey) {
	if c.conclusive {
		i := c.inference()
		i.Keys = xslices.Map(keys, func(k PartitionKey) column.Field { return k.Field })
		c.req.InferenceCache.Note(c.key, i)
	}
}

func (c *Codec) inference() connectors.Inference {
	i := connectors.Inference{Format: c.Format.Name, Options: map[string]string{}, Guessed: c.isGuessed(), Open: c.open}
	if c.inferred != nil {
		i.Columns = slices.Clone(c.req.Columns)
	}
	for _, o := range c.found {
		i.Options[o.Name] = o.Value
	}
	return i
}
