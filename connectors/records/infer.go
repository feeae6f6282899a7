package records

import (
	"errors"
	"fmt"
	"slices"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/infer"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/fieldname"
)

// Infer returns a copy of the codec for reading, with the format, options and columns that its request left open inferred
// from a sample. With declared columns, it waits for a stream's data only if the format is unknown.
func (c *Codec) Infer(sample Sample) (_ *Codec, err error) {
	c = new(*c)
	c.label, c.key, c.sample = sample.Label, c.inferenceKey(sample), sample
	if earlier, ok := c.req.InferenceCache.Recalled[c.key]; ok {
		c.recalled, c.open = true, earlier.Open
		c.found, err = c.restoreInference(earlier)
	} else if earlier, ok := c.req.InferenceCache.Kept(c.key); ok {
		c.found, err = c.restoreInference(earlier)
	} else if c.found, err = c.inferSample(sample); err == nil && c.conclusive && c.isGuessed() && !c.complete && !c.plain && c.Format.Sparse {
		c.req.InferenceCache.Keep(c.key, c.inference())
	}
	if err != nil {
		return nil, err
	} else if c.req.Columns == nil {
		c.req.Columns = c.Format.Columns
	}
	if err := c.meetNeeds(); err != nil {
		return nil, err
	}
	c.req.InferenceCache.Options = c.found
	if _, named := FormatOption("").Find(c.req.Options); !named {
		c.req.InferenceCache.Options = append([]option.Given{{Name: "format", Value: c.Format.Name}}, c.found...)
	}
	return c, nil
}

// inferSample reads the sample only if something is left to infer, and returns the options that it inferred.
func (c *Codec) inferSample(sample Sample) (found []option.Given, err error) {
	c.conclusive = true
	if c.sniffing {
		if f, ok := containerOf(sample); ok {
			err = c.choose(f)
		}
	}
	declared := c.req.Columns != nil
	switch container := c.Format.Container; {
	case err != nil:
	case container != nil && sample.Files == nil:
		err = fmt.Errorf("%s: %s can be read only from a whole file; save it to one first", sample.Label, c.Format.Name)
	case container != nil && !declared:
		err = c.inferContainer(sample)
	case container != nil:
	case c.sniffing, !declared && c.Format.Infer != nil, sample.Finite && c.Format.InfersOptions:
		found, err = c.inferText(sample)
	}
	return found, err
}

// inferText settles the format, its options and the columns, and returns the options that it adds.
func (c *Codec) inferText(sample Sample) ([]option.Given, error) {
	declared := c.req.Columns != nil
	if !c.sniffing && !sample.Finite && c.Format.Columns != nil {
		sample.Excerpts = func(*Codec) ([]format.Excerpt, error) { return nil, nil }
	}
	text, err := c.readSample(sample)
	if asked := c.req.InferenceCache.Needs[c.label].Fields; err == nil && c.sniffing && len(asked) > 0 {
		text, err = c.pastBanner(text, asked[0])
	}
	c.conclusive = len(text) > 0 || !c.sniffing && c.Format.Columns != nil
	if declared && !c.sniffing && (err != nil || len(text) == 0) {
		return nil, nil //nolint:nilerr // its files may be written before it is read, and reading meets any error again
	} else if err != nil {
		return nil, err
	}
	if c.sniffing {
		if err := c.detectFormat(text); err != nil {
			return nil, err
		}
	}
	if c.Format.Infer == nil {
		return nil, nil
	}
	found, err := c.inferFrom(text)
	if err != nil && declared {
		return nil, nil //nolint:nilerr // the bad records will tell
	} else if err != nil {
		return nil, err
	}
	if c.plain = c.plain || found.Plain; !declared {
		c.req.Columns, c.inferred = found.Columns, slices.Repeat([]bool{!found.Certain}, len(found.Columns))
		for _, warning := range found.Warnings {
			if fieldname.Find(c.req.Types, warning.Column) < 0 {
				c.notify(warning.Message)
			}
		}
	}
	return found.Options, c.choose(c.Format, found.Options...)
}

func (c *Codec) detectFormat(text format.Sample) error {
	f, err := c.recognize(text)
	c.sniffing, c.plain = false, f.Name == Raw
	if err != nil {
		return err
	} else if f.Name == Raw && c.req.Columns != nil {
		if len(text) > 0 {
			return c.unknownFormat()
		}
		f = formatNamed(csvName) // any format reads no records
	}
	return c.choose(f)
}

// inferFrom runs the format's inference. Empty input gets a placeholder column, so that COUNT(*) works on it.
func (c *Codec) inferFrom(text format.Sample) (format.Inference, error) {
	if len(text) > 0 {
		lines := 10_000
		if c.req.Columns != nil {
			lines = 1000 // enough for a dialect
		}
		used := text.Subsample(lines)
		c.complete = c.isComplete(text, used)
		found, err := c.Format.Infer(used, c.schema(nil), c.Values)
		if _, named := errors.AsType[*option.Error](err); err != nil && !named {
			err = fmt.Errorf("%s: %w", text[0].Name, err)
		}
		return found, err
	}
	found, err := c.Format.Infer(format.Sample{{AtStart: true, AtEnd: true}}, c.schema(nil), c.Values)
	if _, named := errors.AsType[*option.Error](err); err == nil || named {
		return found, err
	} else if c.req.Types != nil {
		return format.Inference{Columns: c.req.Types}, nil
	} else if c.req.Columns == nil {
		c.notify("there are no records to take columns from; columns => declares them")
	}
	return format.Inference{Columns: formatNamed(Raw).Columns}, nil
}

// inferContainer takes the columns of all files, with types that hold the values of each.
func (c *Codec) inferContainer(sample Sample) error {
	all, err := sample.Columns(c.Format.Container.Columns)
	if err == nil && len(all) == 0 {
		err = fmt.Errorf("%s: no file there has any content to take columns from; wait until one is written, or declare them", sample.Label)
	}
	c.req.Columns = infer.NullAsString(all)
	c.inferred = make([]bool, len(c.req.Columns)) // no type is a guess, but a later file may have more columns
	return err
}

// Sample lets inference read a table's input. Nothing is read until one of its
// functions is called, and the query still gets all that they read.
type Sample struct {
	// Label names the input in messages.
	Label string
	// Key tells apart inputs that may have one Label. It holds no password, and only a short hash of it is kept.
	Key    string
	Finite bool
	// Grows is set if Excerpts may give more text later, and the statement may wait for that.
	Grows bool
	// Excerpts returns text, read through the codec's Text, in the order of the input. Files give
	// about 2 MiB, spread over them by position. A stream waits for its first line, and gives
	// what comes within a moment of it. There are none if the input is empty.
	Excerpts func(*Codec) ([]format.Excerpt, error)
	// Scan passes all the text to each, a block at a time, for as long as each returns true. It is nil unless the input is Finite.
	Scan func(codec *Codec, each func(format.Excerpt) bool) error
	// Files calls each for every file that is not empty, without decompressing it, and
	// adds the file's name to any error. It is nil for a stream.
	Files func(each func(format.File) error) error
	// Columns merges the columns that read finds in each of those files. It may call read for many at once.
	Columns func(read func(format.File) ([]column.Field, error)) ([]column.Field, error)
}
