package pgoutput

import (
	"encoding/binary"
	"slices"
	"testing"
	"time"

	"github.com/streamsql/streamsql/connectors"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

// relation describes the table 7 as (n bigint PRIMARY KEY, a text[]).
const relation = "R\x00\x00\x00\x07public\x00t\x00d\x00\x02" + "\x01n\x00\x00\x00\x00\x14\xff\xff\xff\xff" + "\x00a\x00\x00\x00\x03\xf1\xff\xff\xff\xff"

// tuple takes "n" for NULL, and "u" for a value that is left out.
func tuple(kind string, values ...string) string {
	data := binary.BigEndian.AppendUint16([]byte(kind), uint16(len(values)))
	for _, v := range values {
		if v != "n" && v != "u" {
			data = binary.BigEndian.AppendUint32(append(data, 't'), uint32(len(v)))
		}
		data = append(data, v...)
	}
	return string(data)
}

type skipper struct {
	engine.Rejects
	rows *[]string
}

func (s skipper) Bad(r engine.Record, _ error) error {
	_, text := r.Origin.Locate(r.Position)
	*s.rows = append(*s.rows, "bad "+text)
	return nil
}

// decoded returns the rows of a transaction's messages, each with its sign and its note.
func decoded(keyed bool, messages ...string) (rows []string, err error) {
	stream := Stream{Tables: []*Table{{OID: 7, Key: []string{"n"}, Columns: []Column{{Name: "n", Type: 20, Modifier: -1}, {Name: "a", Type: 1009, Modifier: -1}}}}}
	var t Transaction
	for _, message := range slices.Concat([]string{relation}, messages, []string{"C" + string(make([]byte, 25))}) {
		if t, err = stream.Read([]byte(message)); err != nil {
			return nil, err
		}
	}
	fields := []column.Field{{Name: "n", Type: column.BigInt.Type()}, {Name: "a", Type: column.ArrayOf(column.String.Type())}}
	decoder := (&Layout{Fields: fields, Roundings: slices.Repeat([]Rounding{func(string) error { return nil }}, len(fields)), Notes: true, Keyed: keyed, Zone: time.UTC}).NewDecoder()
	for _, changes := range t.Changes {
		for _, block := range changes.Blocks {
			if err := decoder.Decode(&engine.Batch{Rejects: skipper{rows: &rows}}, block, 0, func(c *column.Chunk) error {
				for i := range c.Len {
					rows = append(rows, string(connectors.AppendRow([]byte{"- +"[c.Weight(i)+1]}, c.Columns, i, time.UTC)))
				}
				return nil
			}); err != nil {
				panic(err) // a Stream's records are well formed
			}
		}
	}
	return rows, nil
}

const insert, update, remove = "I\x00\x00\x00\x07", "U\x00\x00\x00\x07", "D\x00\x00\x00\x07"

func TestChanges(t *testing.T) {
	for message, want := range map[string][]string{
		insert + tuple("N", "1", "{x}"):                          {"+[1, [x], ]"},
		"I\x00\x00\x00\x08" + tuple("N", "1"):                    nil,
		remove + tuple("K", "1", "n"):                            {"-[1, null, ]"},
		update + tuple("N", "1", "u"):                            {"-[1, null, ]", "+[1, null, \x00\x01]"},
		update + tuple("K", "1", "n") + tuple("N", "2", "u"):     {"-[1, null, ]", "+[2, null, \x00\x01]"},
		update + tuple("O", "1", "{x}") + tuple("N", "2", "u"):   {"-[1, [x], ]", "+[2, [x], ]"},
		update + tuple("K", "1", "n") + tuple("N", "u", "{x,y}"): {"-[1, null, ]", "+[1, [x, y], ]"},
		update + tuple("N", "1", "{{x}}"):                        {`bad {"a":"{{x}}","n":"1"}`, "-[1, null, ]"},
	} {
		st.WantRows(t, st.Must(decoded(true, message)), want...)
	}
	st.WantRows(t, st.Must(decoded(false, insert+tuple("N", "x", "n"), insert+tuple("N", "2", "{}"))), `bad {"a":null,"n":"x"}`, "+[2, [], ]")
	_, err := decoded(true, relation[:len(relation)-1]+"\x00")
	st.WantError(t, err, ErrAltered.Error())
}

func FuzzStream(f *testing.F) {
	for _, message := range []string{"", "B", relation[:20], insert, insert + tuple("N", "1"), update + tuple("K", "1", "n") + tuple("N", "u", `{"a\"",NULL,"`+"}")} {
		f.Add(message)
	}
	f.Fuzz(func(t *testing.T, message string) {
		if len(message) > 4 && message[0] == 'T' && message[1] != 0 {
			t.Skip("pglogrepl allocates whatever a truncation asks for")
		}
		if rows, _ := decoded(true, message); len(rows) > 3 {
			t.Errorf("one message gave %q", rows)
		}
	})
}
