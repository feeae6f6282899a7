package complete

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/alert"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/connectors/records"
	"github.com/streamsql/streamsql/planner/bind"
	"github.com/streamsql/streamsql/repl/setting"
)

func (c *Completer) commandChoices(p position) (choices []Choice) {
	if len(p.earlier) > 0 && slices.Contains([]string{".watch", ".tables", ".schema", `\d`}, p.earlier[0]) {
		return choicesOf("table", c.session.Runtime.Catalog.Relations.Names()...)
	}
	switch p.last(0) {
	case "":
		for _, command := range c.session.Commands {
			choices = append(choices, Choice{command.Typed(), command.Doc})
		}
	case ".mode":
		return choicesOf("", setting.Formats...)
	case ".timer":
		return choicesOf("", "on", "off")
	case ".read", "'":
		return c.paths(p.typed)
	case ".help":
		if p.typed == "" {
			return nil
		}
		choices = slices.Concat(choicesOf("source", c.connectors.Functions()...), choicesOf("statement", "alert"),
			c.connectorNames(), formatNames(), optionNames(setting.Specs()))
		for _, f := range c.functions() {
			choices = append(choices, Choice{f.Name, f.Signature})
		}
	}
	return choices
}

// stringChoices returns the settings, options, values or paths that a string might spell.
func (c *Completer) stringChoices(p position) []Choice {
	isValue, key := p.last(0) == "=" || p.last(0) == "=>", strings.Trim(p.last(1), "'")
	_, inSource := c.connectors.Function(p.call)
	switch {
	case len(p.earlier) == 1 && (p.last(0) == "set" || p.last(0) == "reset"):
		return optionNames(setting.Specs())
	case isValue && p.last(2) == "set":
		return map[string][]Choice{"format": choicesOf("", setting.Formats...), "emit": choicesOf("", setting.Emits...)}[key]
	case isValue && (inSource || p.call == "with"):
		if key == "path" {
			return c.paths(p.typed)
		}
		return map[string][]Choice{"connector": c.connectorNames(), "format": formatNames(), "value.format": formatNames()}[key]
	case p.call == "with" && p.createsAlert():
		return optionNames(alert.Options())
	case p.call == "with":
		return c.tableOptions(p)
	case leadsToPath(p.last(0)) || p.last(0) == "(" && leadsToPath(p.call):
		return c.paths(p.typed)
	}
	return nil
}

// tableOptions returns the options of the connector that a WITH has named so far.
func (c *Completer) tableOptions(p position) []Choice {
	for _, connector := range c.connectors {
		if at := slices.Index(p.earlier, "'"+connector.Name+"'"); at >= 2 && p.earlier[at-2] == "'connector'" {
			return append(optionNames(connector.Options), formatOptions(connector)...)
		}
	}
	return []Choice{{"connector", "the kind of table"}}
}

// arguments returns the options of a source, as they are written in its call.
func arguments(source connectors.Connector) (choices []Choice) {
	all := slices.Concat(optionNames(source.Options), choicesOf("", SourceOptions()...))
	if inferred := formatOptions(source); inferred != nil {
		all = append(append(all, Choice{"types", "the types of some columns, in place of those inferred"}), inferred...)
	}
	for _, c := range all {
		if !strings.ContainsAny(c.Text, Separators) {
			choices = append(choices, Choice{c.Text + " => ", c.About})
		}
	}
	return choices
}

// SourceOptions lists the options that every source in FROM takes, beside its own.
func SourceOptions() []string { return append([]string{"columns"}, bind.EngineOptions()...) }

// formatOptions returns the options of every format, in each spelling, if a connector takes a format.
func formatOptions(c connectors.Connector) (choices []Choice) {
	if !c.TakesFormat() {
		return nil
	}
	for _, f := range records.Formats() {
		for _, spec := range slices.Concat(f.Options, f.ReadOptions) {
			choices = append(choices, choicesOf(spec.Doc, append([]string{spec.Name}, spec.Aliases...)...)...)
		}
	}
	return choices
}

func optionNames(specs []option.Spec) (choices []Choice) {
	for _, spec := range specs {
		if !strings.Contains(spec.Name, "#") {
			choices = append(choices, Choice{spec.Name, spec.Doc})
		}
	}
	return choices
}

func (c *Completer) connectorNames() (choices []Choice) {
	for _, connector := range c.connectors {
		if connector.Name != "" {
			choices = append(choices, Choice{connector.Name, "connector"})
		}
	}
	return choices
}

func formatNames() (choices []Choice) {
	for _, f := range records.Formats() {
		choices = append(choices, Choice{f.Name, f.Doc})
	}
	return choices
}

// paths returns what is in the folder of a partly typed path. Hidden files wait for their
// dot, and a name that would end the string or be read as a variable is left out.
func (c *Completer) paths(typed string) (choices []Choice) {
	folder, start := filepath.Split(typed)
	entries, _ := os.ReadDir(c.session.Path(cmp.Or(folder, "."))) // one that cannot be read offers nothing
	for _, entry := range entries {
		name := entry.Name()
		if strings.HasPrefix(name, ".") && start == "" || strings.Contains(name, "'") || strings.Contains(name, "${") || !strings.HasPrefix(name, start) {
			continue
		}
		if entry.IsDir() {
			name += "/"
		}
		choices = append(choices, Choice{Text: folder + name})
	}
	return choices
}
