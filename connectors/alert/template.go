package alert

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// template is a message's text: each part's literal text, and then the value of its column, if it has one.
type template []templatePart

type templatePart struct{ literal, column string }

// parseTemplate reads text in which {name} is one of some columns, and {{ and }} are braces.
func parseTemplate(text string, columns []string) (t template, _ error) {
	for text != "" {
		brace := strings.IndexAny(text, "{}")
		if brace < 0 {
			return append(t, templatePart{literal: text}), nil
		}
		if rest := text[brace:]; strings.HasPrefix(rest, "{{") || strings.HasPrefix(rest, "}}") {
			t, text = append(t, templatePart{literal: text[:brace+1]}), rest[2:]
			continue
		}
		name, rest, closed := strings.Cut(text[brace+1:], "}")
		if text[brace] == '}' || !closed {
			return nil, errors.New("has a brace without its partner; write {column} for a value, and {{ or }} for a brace")
		}
		i := slices.Index(columns, name)
		if i < 0 {
			i = slices.IndexFunc(columns, func(c string) bool { return strings.EqualFold(c, strings.TrimSpace(name)) })
		}
		if i < 0 {
			return nil, fmt.Errorf("names {%s}, which is not a column of the query (it has %s)", name, strings.Join(columns, ", "))
		}
		t, text = append(t, templatePart{text[:brace], columns[i]}), rest
	}
	return t, nil
}

// fill puts in the values, which are not searched for further names.
// It returns nothing if one is missing, as it may be from a row of an earlier definition.
func (t template) fill(values map[string]string) string {
	var filled strings.Builder
	for _, part := range t {
		value, ok := values[part.column]
		if !ok && part.column != "" {
			return ""
		}
		filled.WriteString(part.literal + value)
	}
	return filled.String()
}
