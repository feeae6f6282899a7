package records

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/outage"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/fieldname"
)

// A program may print a banner long before its first record. If a query names a column that such text lacks, that is evidence of records to come.

const (
	// longestBanner is how many lines of a stream may be plain text before it is taken to have nothing else.
	longestBanner = 1000
	bannerPeriod  = 100 * time.Millisecond
)

// mayBeBanner reports whether some lines say little of their input's format: they are in none, or are too few for a table.
func mayBeBanner(f format.Definition, lines []string) bool {
	return f.Name == Raw || f.Name == csvName && len(lines) < 3
}

// pastBanner returns the part of a sample that shows its format. It waits for one if the input may still bring it.
func (c *Codec) pastBanner(text format.Sample, asked *connectors.Asked) (format.Sample, error) {
	searched := 0
	for len(text) > 0 {
		lines := slices.Collect(text.Lines())
		f, err := c.recognize(text)
		if err != nil || !mayBeBanner(f, lines) {
			return text, err
		}
		searched = min(searched, len(lines)) // a file may have been cut short
		if i := slices.IndexFunc(lines[searched:], func(line string) bool { return c.mayHave(line, asked.Path[0]) }); i >= 0 {
			rest := slices.DeleteFunc(lines[searched+i:], func(line string) bool { return !c.mayHave(line, asked.Path[0]) })
			return sampleOfLines(rest, text[0].Name), nil
		}
		ended := c.sample.Files == nil && text[0].AtEnd
		if searched = len(lines); !c.sample.Grows || ended || searched > longestBanner {
			break
		}
		c.notify(fmt.Sprintf("waiting for a record that has %s; so far there is only plain text, whose column is line", column.QuoteName(asked.Path[0])))
		if !outage.Sleep(c.req.Context, bannerPeriod) {
			return nil, context.Cause(c.req.Context)
		} else if text, err = c.readSample(c.sample); err != nil {
			return nil, err
		}
	}
	return text, nil
}

// mayHave reports whether a line is JSON, which may gain any column, or in another format that has the given one.
func (c *Codec) mayHave(line, name string) bool {
	text := sampleOfLines([]string{line}, "")
	f, ok := c.firstToFit(text)
	if !ok || strings.HasPrefix(line, "{") {
		return ok
	}
	trial := *c
	if trial.choose(f) != nil {
		return false
	} else if f.Infer == nil {
		return fieldname.Find(f.Columns, name) >= 0
	}
	found, _ := trial.inferFrom(text)
	return fieldname.Find(found.Columns, name) >= 0
}
