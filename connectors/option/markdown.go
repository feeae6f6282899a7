package option

import (
	"fmt"
	"strings"
)

// Markdown returns the manual's table of some options.
func Markdown(specs []Spec) string {
	var table strings.Builder
	table.WriteString("| Option | Takes | Default | Meaning |\n|---|---|---|---|\n")
	for _, s := range specs {
		fallback := ""
		if s.Required {
			fallback = "required"
		} else if s.Default != "" {
			fallback = "`" + s.Default + "`"
		}
		cells := []string{"`" + strings.Join(s.names(), "`, `") + "`", s.expects, fallback, s.Doc}
		for _, cell := range cells {
			fmt.Fprintf(&table, "| %s ", strings.ReplaceAll(cell, "|", `\|`))
		}
		table.WriteString("|\n")
	}
	return table.String()
}
