package json_test

import (
	"bufio"
	"bytes"
	stdjson "encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/json"
	"github.com/streamsql/streamsql/connectors/option"
)

func FuzzArrayAgainstStandardLibrary(f *testing.F) {
	for _, seed := range []string{"", "1, \"]\\\\\" ,\n[{}]", "{\n\"a\":\n{\"b\":[\r\n{}]}},null"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, more string) {
		array := strings.TrimSuffix("[{},"+more, ",") + "]"
		text := json.Rewrite(bufio.NewReader(strings.NewReader(array)), format.Schema{}, option.Values{})
		lines, err := io.ReadAll(text)
		var want []stdjson.RawMessage
		if stdjson.Unmarshal([]byte(array), &want) != nil {
			return
		}
		got := bytes.FieldsFunc(lines, func(r rune) bool { return r == '\n' })
		if err != nil || len(got) != len(want) {
			t.Fatalf("%q became %q, %v", array, lines, err)
		}
		for i := range got {
			var ours, theirs bytes.Buffer
			if stdjson.Compact(&ours, got[i]) != nil || stdjson.Compact(&theirs, want[i]) != nil || ours.String() != theirs.String() {
				t.Errorf("got %q, want %q", got[i], want[i])
			}
		}
	})
}
