package repl

import (
	"strings"
	"unicode"

	"github.com/c-bata/go-prompt"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/parser"
)

const wordSeparators = " ,;()[]=<>+-*/%|:"

// complete offers the commands, tables, functions and keywords that begin with the word at the cursor.
func (sh *shell) complete(d prompt.Document) []prompt.Suggest {
	before := sh.pending + unfold(d.TextBeforeCursor())
	word := d.GetWordBeforeCursorUntilSeparator(wordSeparators)
	if word == "" || strings.Count(before, "'")%2 == 1 {
		return nil
	}
	if sh.words == nil {
		sh.words = sh.vocabulary()
	}
	matches := prompt.FilterHasPrefix(sh.words, word, true)
	if len(matches) == 1 && strings.EqualFold(matches[0].Text, word) {
		return nil
	}
	return matches
}

func (sh *shell) vocabulary() []prompt.Suggest {
	var words []prompt.Suggest
	seen := map[string]bool{}
	add := func(word, description string) {
		if key := strings.ToLower(word); !seen[key] && !strings.ContainsFunc(word+description, unicode.IsControl) {
			words, seen[key] = append(words, prompt.Suggest{Text: word, Description: description}), true
		}
	}
	for _, c := range sh.session.Commands() {
		add("."+c.Name, c.Doc)
	}
	for _, name := range sh.session.Tables() {
		add(column.QuoteName(name), "table")
	}
	for _, name := range sh.session.TableFunctions() {
		add(name, "source")
	}
	for _, keyword := range parser.Keywords() {
		add(keyword, "")
	}
	for _, f := range sh.session.Functions() {
		if !strings.ContainsAny(f.Name, wordSeparators) {
			add(f.Name, f.Signature)
		}
	}
	return words
}
