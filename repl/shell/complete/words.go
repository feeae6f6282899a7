package complete

import (
	"slices"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/parser"
)

// commonKeywords come before the others.
var commonKeywords = []string{"SELECT", "FROM", "WHERE", "GROUP", "BY", "ORDER", "LIMIT", "AS", "AND", "ON", "JOIN", "CREATE", "TABLE", "INSERT", "INTO"}

// wordChoices returns the words that might stand at a position in a text, the likeliest first.
func (c *Completer) wordChoices(p position, text string) []Choice {
	if source, ok := c.connectors.Function(p.call); ok && (p.last(0) == "(" || p.last(0) == ",") {
		return arguments(source)
	}
	var tables []Choice
	for _, name := range c.session.Runtime.Catalog.Relations.Names() {
		tables = append(tables, Choice{column.QuoteName(name), "table"})
	}
	switch p.last(0) {
	case "":
		return keywords(p.typed, parser.StatementWords())
	case ".":
		return c.columnChoices(text)
	case "from", "join", "into", "table", "view", "update", "describe":
		for _, source := range c.connectors {
			if source.Function != "" {
				tables = append(tables, Choice{source.Function, Usage(source)})
			}
		}
		return append(tables, keywords(p.typed, []string{"TABLE", "TUMBLE", "HOP", "CUMULATE", "SESSION", "UNNEST", "LATERAL"})...)
	}
	var functions []Choice
	for _, f := range c.functions() {
		if !strings.ContainsAny(f.Name, Separators) {
			functions = append(functions, Choice{f.Name, f.Signature})
		}
	}
	return slices.Concat(c.columnChoices(text), keywords(p.typed, commonKeywords), tables, functions, keywords(p.typed, parser.Keywords()))
}

// keywords follow the case of what is typed.
func keywords(typed string, words []string) []Choice {
	choices, spell := choicesOf("", words...), strings.ToUpper
	if typed == strings.ToLower(typed) {
		spell = strings.ToLower
	}
	for i := range choices {
		choices[i].Text = spell(choices[i].Text)
	}
	return choices
}

// columnChoices returns the columns of the tables and files that a text names or, if it names none, of every table.
func (c *Completer) columnChoices(text string) (choices []Choice) {
	add := func(name string, find func(string) []column.Field, argument string) {
		fields, known := c.columns[name]
		if !known {
			fields = find(argument)
			c.columns[name] = fields
		}
		for _, f := range fields {
			choices = append(choices, Choice{column.QuoteName(f.Name), f.Type.String()})
		}
	}
	ofFile := func(path string) []column.Field { return c.session.FileColumns(c.ctx, path) }
	previous, named := "", map[string]bool{}
	for _, lexeme := range parser.Lexemes(text) {
		switch {
		case named[lexeme]:
		case lexeme[0] != '\'':
			add(lexeme, c.session.Columns, strings.Trim(lexeme, "\"`"))
		case leadsToPath(previous):
			add(lexeme, ofFile, strings.ReplaceAll(strings.Trim(lexeme, "'"), "''", "'"))
		}
		if named[lexeme] = true; lexeme != "(" {
			previous = strings.ToLower(lexeme)
		}
	}
	if choices == nil {
		for _, name := range c.session.Runtime.Catalog.Relations.Names() {
			add(name, c.session.Columns, name)
		}
	}
	return choices
}

// leadsToPath reports whether a string after a word, or after the word and a bracket, names a file.
func leadsToPath(word string) bool {
	return slices.Contains([]string{"from", "join", "describe", "to", "file", "tail", "summarize", "pivot", "unpivot", "read_csv", "read_json", "read_parquet",
		"tumble", "hop", "cumulate", "session"}, word)
}
