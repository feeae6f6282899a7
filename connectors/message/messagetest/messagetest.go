// Package messagetest drives the tables of a connector of messages.
package messagetest

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/streamsql/streamsql/connectors"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
)

// flood is a number of Counting's payloads that is more than an inbox holds.
const flood = 5000

// Counting returns the payloads of a sourcetest.Subject, in JSON.
func Counting(rows int) []string {
	layout := `{"n":%d}`
	if rows == flood {
		layout += strings.Repeat(" ", 4<<10)
	}
	return strings.FieldsFunc(st.Lines(layout, rows), func(r rune) bool { return r == '\n' })
}

// Subject returns the suite's subject for tables of Counting's payloads.
func Subject(counting func(t *testing.T, rows int) engine.Table) st.Subject {
	return st.Subject{Counting: counting, Endless: true, Slow: true, Flood: flood, Silent: func(t *testing.T) engine.Table { return counting(t, 0) }}
}

// Rows returns payloads of sourcetest.Schema(2) in CSV as a sinktest.Target shows them.
func Rows(payloads []string) []string {
	return xslices.Map(payloads, func(p string) string { return "[" + strings.Replace(p, ",", ", ", 1) + "]" })
}

// Fixture calls a connector's function with the address of a server.
type Fixture struct {
	T         *testing.T
	Connector connectors.Connector
	Addr      string
	Env       connectors.Env

	mu   sync.Mutex
	told []string
}

// Call takes the other arguments as sourcetest.Options does, with spaces between them.
func (f *Fixture) Call(schema connectors.Schema, arguments string) (connectors.Table, error) {
	env := f.Env
	if env.Notify == nil {
		env.Notify = func(message string) {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.told = append(f.told, message)
		}
	}
	return connectors.Registry{f.Connector}.Call(env, f.Connector.Function, schema, st.Options(strings.Fields(f.Addr+" "+arguments)...))
}

// Table returns a table for reading.
func (f *Fixture) Table(schema connectors.Schema, arguments string) engine.Table {
	return st.Must(st.Readable(f.Call(schema, arguments)))
}

// Lines returns a table whose first column is each payload.
func (f *Fixture) Lines(arguments string) engine.Table {
	return f.Table(connectors.Schema{}, arguments+" format=raw")
}

// LiveSubject returns the suite's subject for a server that keeps no messages. They are published while a table
// is sampled, so its source must take over that subscription.
func (f *Fixture) LiveSubject(publish func(topic string, payloads ...string)) st.Subject {
	topics := 0
	return Subject(func(_ *testing.T, rows int) engine.Table {
		topics++
		topic := fmt.Sprint("t", topics)
		if rows == 0 {
			return f.Lines(topic)
		}
		f.Env.Notify = func(message string) {
			if strings.Contains(message, "waiting for a message") {
				publish(topic, Counting(rows)...)
			}
		}
		return f.Table(connectors.Schema{Types: st.Schema(1).Columns}, topic)
	})
}

// Writer returns a table for writing, as CSV.
func (f *Fixture) Writer(schema connectors.Schema, arguments string) connectors.Writer {
	return st.Must(st.Must(f.Call(schema, arguments+" format=csv")).Writer())
}

// Sink opens such a table until the test ends.
func (f *Fixture) Sink(schema connectors.Schema, arguments string) engine.Sink {
	sink := st.Must(f.Writer(schema, arguments).Open(connectors.Write{}))
	f.T.Cleanup(func() { st.WantError(f.T, sink.Close(nil), "") })
	return sink
}

// Routed returns the schema of a sink whose rows are those of sourcetest.Change, with s as the metadata of a key.
func Routed(key string) connectors.Schema {
	schema := st.Schema(1)
	schema.Metadata = []connectors.Metadata{{Name: "s", Key: key, Written: true, Type: column.String.Type(), At: 1}}
	return schema
}

// Commit sends a sink one batch, and returns the cause for each row that it refuses.
func (f *Fixture) Commit(sink engine.Sink, number int64, chunks ...*column.Chunk) (refusals []string, _ error) {
	rejects := &causes{}
	err := st.Commit(sink, &engine.Batch{Number: number, Workers: 1, Context: f.T.Context(), Rejects: rejects}, chunks...)
	return rejects.all, err
}

type causes struct {
	engine.Rejects // of which a sink calls only Bad
	all            []string
}

func (c *causes) Bad(_ engine.Record, cause error) error {
	c.all = append(c.all, cause.Error())
	return nil
}

// patience only bounds a test that would otherwise hang.
const patience = time.Minute

// Until calls a function until it reports that what it waits for has come.
func (f *Fixture) Until(what string, done func() bool) {
	f.T.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			f.T.Fatalf("waited in vain for %s", what)
		}
	}
}

// Expect runs batches until there are as many rows as are wanted, and compares them.
func (f *Fixture) Expect(r *st.Reader, want ...string) {
	f.T.Helper()
	var got []string
	f.Until(fmt.Sprint(want), func() bool {
		rows, _, err := r.Next()
		if got = append(got, st.Texts(rows)...); err != nil {
			f.T.Fatal(err)
		}
		return len(got) >= len(want)
	})
	st.WantRows(f.T, got, want...)
}

// Failure runs batches until one fails, and returns its error.
func (f *Fixture) Failure(r *st.Reader) (err error) {
	f.T.Helper()
	f.Until("an error", func() bool { _, _, err = r.Next(); return err != nil })
	return err
}

// Hear returns once the user has been told something.
func (f *Fixture) Hear(text string) {
	f.T.Helper()
	f.Until(text, func() bool {
		f.mu.Lock()
		defer f.mu.Unlock()
		return slices.ContainsFunc(f.told, func(message string) bool { return strings.Contains(message, text) })
	})
}
