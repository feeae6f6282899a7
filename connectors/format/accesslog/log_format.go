package accesslog

import (
	"errors"
	"regexp"
	"strings"
	"sync"

	"github.com/streamsql/streamsql/connectors/option"
)

// LogFormat is the option that gives a server's own line format.
var LogFormat = option.Text(option.Spec{
	Name: "log_format", Doc: "A `log_format` of nginx or a `LogFormat` of Apache, whose variables are then the columns.",
})

const quotedString = `'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"`

// The ways in which a format is pasted. In each, the first group is nginx's escape parameter, and the second has the strings.
var pasted = sync.OnceValue(func() []*regexp.Regexp {
	const strings, escape = `((?:(?:` + quotedString + `)\s*(?:#[^\n]*\n\s*)*)+)`, `(?:escape=(\w+)\s+)?`
	return []*regexp.Regexp{
		regexp.MustCompile(`^log_format\s+[\w.-]+\s+` + escape + strings + `(?:;\s*(?:#.*)?)?$`),
		regexp.MustCompile(`^(?i:LogFormat\s+)?()("(?:[^"\\]|\\.)*%(?:[^"\\]|\\.)*")(?:\s+[\w.-]+)?$`),
		regexp.MustCompile(`^(?:[\w.-]+\s+)?` + escape + strings + `;$`),
		regexp.MustCompile(`^(?:[\w.-]+\s+)?` + escape + `((?:'(?:[^'\\]|\\.)*'\s*)+)$`),
	}
})

var stringOrComment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(quotedString + `|#.*`) })

// unpaste returns the format in a piece of configuration, without the directive, name and quotes around it.
func unpaste(config string) (source, escape string) {
	source = strings.ReplaceAll(config, "\\\n", "") // Apache continues a line so
	for _, way := range pasted() {
		if groups := way.FindStringSubmatch(strings.TrimSpace(source)); groups != nil {
			source, escape = "", groups[1]
			for _, s := range stringOrComment().FindAllString(groups[2], -1) {
				if s[0] != '#' {
					source += s[1 : len(s)-1]
				}
			}
			break
		}
	}
	return strings.NewReplacer(`\"`, `"`, `\'`, `'`, `\\`, `\`, `\t`, "\t", `\n`, "\n").Replace(source), escape
}

// compilePasted reads a format of nginx or Apache.
func compilePasted(config string) (t *template, err error) {
	source, escape := unpaste(config)
	switch source = strings.TrimRight(source, "\r\n"); {
	case strings.Contains(source, "\n"):
		return nil, errors.New("has a line break; give one line, or paste the whole directive with its quotes")
	case nginxVariable().MatchString(source):
		t = compile(source, nginxVariables())
	default:
		if t, err = compileApache(source); err != nil {
			return nil, err
		}
	}
	var known bool
	if t.escapes, known = map[string]escapes{"": byteEscapes, "default": byteEscapes, "json": jsonEscapes, "none": noEscapes}[escape]; !known {
		return nil, errors.New("has an escape= other than default, json or none")
	} else if len(t.fields) == 0 {
		return nil, errors.New("has no variable, such as nginx's $status or Apache's %>s; give the format itself, not its name")
	}
	return t, nil
}
