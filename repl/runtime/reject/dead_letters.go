package reject

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/scheduler"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/repl/secret"
)

// deadLetter is a skipped record, as a line of the dead-letter file.
type deadLetter struct {
	Source   string `json:"source"`
	Position int64  `json:"position"` // its line, row or offset
	Reason   string `json:"reason"`
	Raw      string `json:"raw"`
	// Bytes is set if Raw, which JSON keeps as UTF-8, is not the whole truth.
	Bytes []byte `json:"raw_base64,omitempty"`
	// Row has the values of a row that has no text, as a JSON object.
	Row json.RawMessage `json:"row,omitempty"`
	// Job keeps apart the lines of jobs that skip the same record, so that a replay takes none for its own.
	Job string `json:"job,omitempty"`

	at int64 // the engine's position
}

func (c *Config) newLetter(r engine.Record, cause error) deadLetter {
	place, raw := Locate(r)
	l := deadLetter{Source: cmp.Or(place, r.Sources), Position: r.Position, Reason: c.Redact(cause.Error()), Raw: strings.Clone(raw), Job: c.Job, at: r.Position}
	if source, number, ok := splitPlace(place); ok {
		l.Source, l.Position = source, number
	}
	l.Source = c.Redact(l.Source)
	switch {
	case raw == "":
		l.Row = valuesOf(r)
	case !utf8.ValidString(raw):
		l.Bytes = []byte(raw)
	}
	return l
}

// splitPlace splits a place such as "app.log:7" or "orders.parquet, row 7".
func splitPlace(place string) (source string, number int64, ok bool) {
	head := strings.TrimRight(place, "0123456789")
	number, err := strconv.ParseInt(place[len(head):], 10, 64)
	if source, ok = strings.CutSuffix(head, ":"); !ok {
		source, ok = strings.CutSuffix(head, ", row ")
	}
	return source, number, ok && err == nil
}

// Locate returns a record's place and text, as far as they are known.
func Locate(r engine.Record) (place, text string) {
	if r.Origin == nil {
		return "", r.Text
	}
	return r.Origin.Locate(r.Position)
}

// valuesOf returns a record's row as a JSON object, or nil if it has none. Columns with no name
// are numbered, and so is a name that repeats, as after a join.
func valuesOf(r engine.Record) (object []byte) {
	if r.Chunk == nil || len(r.Chunk.Columns) == 0 {
		return nil
	}
	fields := make([]column.Field, len(r.Chunk.Columns))
	for i := range fields {
		fields[i].Name = strconv.Itoa(i + 1)
		if len(r.Names) == len(fields) {
			fields[i].Name = r.Names[i]
		}
	}
	for i, name := range format.DistinctNames(fields) {
		object = append(text.AppendJSONString(append(object, ','), name), ':')
		object = text.JSON{Zone: time.UTC}.Append(object, r.Chunk.Columns[i], r.Row)
	}
	object[0] = '{'
	return append(object, '}')
}

// compare puts letters in the order of their input, whichever workers found them.
func (l deadLetter) compare(other deadLetter) int {
	return cmp.Or(strings.Compare(l.Source, other.Source), cmp.Compare(l.Position, other.Position), bytes.Compare(l.Row, other.Row))
}

// record returns the text or, failing that, the values.
func (l deadLetter) record() string { return cmp.Or(l.Raw, string(l.Row)) }

// line returns the letter as the dead-letter file has it.
func (l deadLetter) line() []byte {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(l) // Row is the only field that could fail, and valuesOf makes valid JSON
	return line.Bytes()
}

// deadLetterFile appends skipped records to a file.
type deadLetterFile struct {
	file *os.File
	// durable is set if the job has a checkpoint, and replaying while its batches may be those of an earlier run.
	durable, replaying bool
	// written counts the lines that the file had then, by their hashes. It is read when first needed.
	written map[xxh3.Uint128]int
}

func openDeadLetters(path string, c *scheduler.Checkpointing) (*deadLetterFile, error) {
	file, err := secret.OpenPrivate(path)
	if err != nil {
		return nil, fmt.Errorf("cannot use the dead-letter file: %w", err)
	}
	return &deadLetterFile{file: file, durable: c != nil, replaying: c != nil && (c.Rebuild || len(c.Job.Logged()) > 0)}, nil
}

// isWritten reports whether a replayed record's line is in the file, as it is unless a crash came first.
func (d *deadLetterFile) isWritten(line []byte) bool {
	if d.written == nil {
		d.written = map[xxh3.Uint128]int{}
		d.readWritten()
	}
	hash := xxh3.Hash128(line)
	d.written[hash]--
	return d.written[hash] >= 0
}

// readWritten does without what it cannot read, since a record is better kept twice than not at all.
func (d *deadLetterFile) readWritten() {
	if info, err := d.file.Stat(); err != nil || !info.Mode().IsRegular() {
		return
	}
	file, err := os.Open(d.file.Name())
	if err != nil {
		return
	}
	defer file.Close()
	for lines := bufio.NewReader(file); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		d.written[xxh3.Hash128(line)]++
	}
}

// append writes once, so that the lines of jobs that share the file do not mingle.
func (d *deadLetterFile) append(letters []deadLetter) error {
	var lines bytes.Buffer
	for _, l := range letters {
		if line := l.line(); !d.replaying || !d.isWritten(line) {
			lines.Write(line)
		}
	}
	_, err := lines.WriteTo(d.file)
	if err == nil && d.durable {
		err = d.file.Sync()
	}
	if err != nil && !errors.Is(err, syscall.EINVAL) { // a pipe cannot be synced
		return fmt.Errorf("cannot keep skipped records: %w", err)
	}
	return nil
}

// mostRecent is how many records Recent keeps.
const mostRecent = 1000

// RecentColumns are those of Recent's rows.
var RecentColumns = []column.Field{
	{Name: "source", Type: column.String.Type()},
	{Name: "position", Type: column.BigInt.Type()},
	{Name: "reason", Type: column.String.Type()},
	{Name: "raw", Type: column.String.Type()},
}
