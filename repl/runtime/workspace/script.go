package workspace

import (
	"bytes"
	"encoding/json"
	"errors"
)

// heading is the comment above a statement. The length makes the statement's own comments and semicolons harmless.
type heading struct {
	Definition
	Length int `json:"length"`
}

const beforeHeading, afterStatement = "\n-- ", ";\n"

// Encode returns definitions as a script.
func Encode(definitions []Definition) ([]byte, error) {
	var script bytes.Buffer
	headings := json.NewEncoder(&script)
	headings.SetEscapeHTML(false)
	for _, d := range definitions {
		h := heading{d, len(d.SQL)}
		h.SQL = ""
		script.WriteString(beforeHeading)
		if err := headings.Encode(h); err != nil {
			return nil, err
		}
		script.WriteString(d.SQL + afterStatement)
	}
	return script.Bytes(), nil
}

// Decode undoes Encode.
func Decode(script []byte) (definitions []Definition, _ error) {
	for len(script) > 0 {
		var h heading
		line, rest, _ := bytes.Cut(bytes.TrimPrefix(script, []byte(beforeHeading)), []byte("\n"))
		if err := json.Unmarshal(line, &h); err != nil {
			return nil, err
		} else if h.Length < 0 || h.Length > len(rest)-len(afterStatement) {
			return nil, errors.New("a statement is cut short")
		}
		h.SQL, script = string(rest[:h.Length]), rest[h.Length+len(afterStatement):]
		definitions = append(definitions, h.Definition)
	}
	return definitions, nil
}
