package pgtypes

import (
	"bytes"
	"testing"
	"time"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/engine/tuple"
)

// FuzzDecode checks that any value which is taken as a parameter is the same after it has been sent back, and taken again.
func FuzzDecode(f *testing.F) {
	for i := range All {
		for _, text := range []string{"1", "-0.50", "t", `\x00`, "2026-03-01 08:00:00+01", "08:00", "1 year 2 mons", "0 years 0 mons 1 days 0.5 secs", `{1,NULL," a\""}`} {
			f.Add(uint8(2*i), false, []byte(text))
			f.Add(uint8(2*i+1), false, []byte(text))
		}
		f.Add(uint8(2*i), true, []byte("\x00\x02\x00\x00\x40\x00\x00\x02\x00\x01\x13\x88\x00\x00\x00\x00")[:(max(All[i].Size, 0)+11)%12+1])
		f.Add(uint8(2*i+1), true, []byte("\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x17\x00\x00\x00\x01\x00\x00\x00\x01\x00\x00\x00\x04\x00\x00\x00\x07"))
	}
	f.Fuzz(func(t *testing.T, which uint8, binary bool, data []byte) {
		known := All[int(which/2)%len(All)]
		oid := [...]uint32{known.OID, known.ArrayOID}[which%2]
		value, err := Parameter{oid, Declared(oid)}.Decode(append([]byte{}, data...), binary, function.Env{})
		if err != nil || known.kind == column.String && bytes.IndexByte(data, 0) >= 0 { // text cannot hold NUL
			return
		}
		AppendText(nil, value.Value, 0, time.UTC)
		field, err := AppendField(nil, value.Value, 0, true, time.UTC)
		if err != nil {
			t.Fatal(err)
		}
		again, err := Parameter{OID(value.Type), value.Type}.Decode(field[4:], true, function.Env{})
		if err != nil || !bytes.Equal(tuple.AppendValue(nil, value.Value, 0), tuple.AppendValue(nil, again.Value, 0)) {
			t.Fatalf("%s %q came back from %q as %v, %v", known.Name, data, field, again, err)
		}
	})
}
