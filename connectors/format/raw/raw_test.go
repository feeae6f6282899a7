package raw_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/formattest"
	"github.com/streamsql/streamsql/connectors/format/raw"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/column"
)

func TestDecode(t *testing.T) {
	const data = "\ufeffa b\r\n\n\xe9!\nlast"
	s := formattest.Schema("line", column.String)
	f := formattest.Open(t, raw.Definition(), s)
	formattest.Expect(t, f, data, `"a b"`, `""`, `"�!"`, `"last"`)
	formattest.ExpectAnyCut(t, f, data, 1)
	s.Wanted = nil
	formattest.Expect(t, formattest.Open(t, raw.Definition(), s), strings.Repeat("x\n", 2500), make([]string, 2500)...)
}

func TestOnlyStringsAreRepaired(t *testing.T) {
	for kind, want := range map[column.Kind]string{column.String: "�\n", column.Bytes: "\xe9\n"} {
		s := formattest.Schema("line", kind)
		e, err := raw.Definition().Encode(s, option.Values{})
		if got := formattest.Recode(t, formattest.Open(t, raw.Definition(), s), "\xe9", e); got != want || err != nil {
			t.Errorf("%s: got %q, %v, want %q", kind, got, err, want)
		}
	}
}

func TestWeights(t *testing.T) {
	e, _ := raw.Definition().Encode(formattest.Schema("line", column.String), option.Values{})
	c := &column.Chunk{Len: 2, Columns: []*column.Vector{column.VectorOf(column.String.Type(), "a", "b")}, Weights: []int64{2, -1}}
	if got, err := e.NewEncoder()(nil, c); string(got) != "a\na\n" || !errors.Is(err, format.ErrRemoval) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestNeedsOneTextColumn(t *testing.T) {
	if _, err := raw.Definition().Open(formattest.Schema("n", column.Int), option.Values{}); err == nil {
		t.Error("an INT column was accepted")
	}
}
