package w3c

import (
	"bufio"
	"io"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/column"
)

// A decoder may start anywhere in a file, and cannot see the directive before. So a line whose fields are
// not the table's usual ones is made to carry them: "#Fields: date c-ip #Entry: 2026-03-01 192.0.2.1".
const entryMark = " #Entry: "

func rewrite(r *bufio.Reader, s format.Schema, v option.Values) io.Reader {
	if s.Columns == nil {
		return nil // inference takes a file as it is
	}
	return format.Rewritten(r, &rewriter{usual: usualFields(s, v)})
}

type rewriter struct {
	usual []string
	// carried goes before each entry. It is empty under the usual fields.
	carried string
}

func (w *rewriter) Rewrite(dst, src []byte, atEnd bool) ([]byte, int, error) {
	used := format.Lines{}.Whole(src)
	if atEnd || len(src)-used > format.MaxRecordBytes { // whoever frames the text refuses so long a line
		used = len(src)
	}
	for line := range strings.Lines(column.AsString(src[:used])) {
		list, isDirective := strings.CutPrefix(strings.TrimPrefix(line, format.ByteOrderMark), directive)
		switch {
		case isDirective && strings.Contains(list, entryMark): // from a dead letter
		case isDirective:
			if line, w.carried = "\n", ""; !slices.Equal(strings.Fields(list), w.usual) {
				w.carried = directive + " " + strings.TrimSpace(list) + entryMark
			}
		case strings.HasPrefix(line, format.ByteOrderMark+"#"): // from files that were concatenated
			line = "\n"
		case w.carried != "" && line[0] != '#' && strings.Trim(line, "\x00 \t\r\n") != "":
			dst = append(dst, w.carried...)
		}
		dst = append(dst, line...)
	}
	return dst, used, nil
}
