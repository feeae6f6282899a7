package csv_test

import (
	stdcsv "encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/csv"
	"github.com/streamsql/streamsql/connectors/format/formattest"
	"github.com/streamsql/streamsql/engine/column"
)

// The two agree up to the first misplaced quote, from which encoding/csv does not recover.
func FuzzAgainstStandardLibrary(f *testing.F) {
	for _, seed := range []string{
		"a,b\r\n\r\n,\n", "\"a\r\nb\",\"\"\"\"\r\nc,\"\"", "a\nb,c,d\n\xff,e\n", "a,\"b\nc,d\n\"e\",f", "a\"b,\"c\"d\n", "a\r,\"b\"\r",
		" ", ",,\n\"\"\n ,\n",
	} {
		f.Add(seed)
	}
	ours := formattest.Open(f, csv.Definition(), formattest.Schema("a", column.String, "b", column.String), "header=false")
	f.Fuzz(func(t *testing.T, data string) {
		if strings.Contains(data, format.ByteOrderMark) {
			t.Skip("encoding/csv keeps it")
		}
		formattest.ExpectAnyCut(t, ours, data, 1+len(data)/16)
		got := decode(t, ours, data)
		theirs := stdcsv.NewReader(strings.NewReader(data))
		theirs.FieldsPerRecord = 2
		for ; ; got = got[1:] {
			want, err := readUnlessEmpty(theirs, data)
			if errors.Is(err, stdcsv.ErrBareQuote) || errors.Is(err, io.EOF) && len(got) == 0 {
				return
			}
			if err != nil || !utf8.ValidString(strings.Join(want, ",")) {
				want = nil
			}
			if len(got) == 0 || errors.Is(err, io.EOF) || !slices.Equal(got[0], want) {
				t.Fatalf("%q: got %q, want %q (%v)", data, got, want, err)
			}
			if errors.Is(err, stdcsv.ErrQuote) {
				return
			}
		}
	})
}

// readUnlessEmpty passes over records that have the wrong width and no value, as the decoder does.
func readUnlessEmpty(r *stdcsv.Reader, data string) ([]string, error) {
	for {
		start := r.InputOffset()
		record, err := r.Read()
		written := strings.ReplaceAll(data[start:r.InputOffset()], ",", " ")
		if !errors.Is(err, stdcsv.ErrFieldCount) || strings.TrimSpace(written) != "" {
			return record, err
		}
	}
}

// decode gives nil for a bad record. Like encoding/csv it has no NULL, and drops CR before LF.
func decode(t *testing.T, f format.Format, data string) (records [][]string) {
	in := format.Input{Data: []byte(data), Bad: func(int64, error) error { records = append(records, nil); return nil }}
	err := f.NewDecoder().Decode(in, func(c *column.Chunk) error {
		for row := range c.Len {
			record := make([]string, len(c.Columns))
			for i, v := range c.Columns {
				if !v.IsNull(row) {
					record[i] = strings.Clone(strings.ReplaceAll(v.Strings[row], "\r\n", "\n"))
				}
			}
			records = append(records, record)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return records
}
