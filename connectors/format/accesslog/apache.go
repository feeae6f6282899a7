package accesslog

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/streamsql/streamsql/engine/column"
)

// apacheDirective matches conditions on the status, an argument and a letter, as in %!200{Referer}i.
var apacheDirective = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`%[<>!,\d]*(?:\{([^}]*)\})?[<>]?(\^t[io]|.?)`)
})

// apacheNames gives directives the names of nginx's variables, so that one query reads the logs of both.
// A name that ends in an underscore is followed by the directive's argument.
var apacheNames = map[string]string{
	"a": "remote_addr", "{c}a": "realip_remote_addr", "A": "server_addr", "b": "body_bytes_sent", "B": "body_bytes_sent",
	"C": "cookie_", "D": "request_time_us", "e": "env_", "f": "request_filename", "h": "remote_addr", "H": "server_protocol",
	"i": "http_", "I": "request_length", "k": "connection_requests", "l": "remote_ident", "L": "request_id",
	"m": "request_method", "n": "note_", "o": "sent_http_", "O": "bytes_sent", "p": "server_port", "{remote}p": "remote_port",
	"P": "pid", "{tid}P": "tid", "{hextid}P": "tid", "q": "query", "r": "request", "R": "handler", "s": "status",
	"S": "bytes_transferred", "T": "request_time", "{ms}T": "request_time_ms", "{us}T": "request_time_us", "u": "remote_user",
	"U": "uri", "v": "server_name", "V": "host", "x": "_", "X": "connection_status", "^ti": "trailer_", "^to": "sent_trailer_",
}

// compileApache reads a template in the spelling of Apache's LogFormat.
func compileApache(source string) (*template, error) {
	t, literal, end := &template{}, "", 0
	for _, at := range apacheDirective().FindAllStringSubmatchIndex(source, -1) {
		argument, letter := source[max(at[2], 0):max(at[3], 0)], source[at[4]:at[5]]
		literal, end = literal+source[end:at[0]], at[1]
		switch name := apacheName(argument, letter); {
		case letter == "%":
			literal += "%"
		case letter == "t" && argument == "":
			t.add(literal+"[", lookUp(nginxVariables(), "time_local"))
			literal = "]"
		case letter == "t":
			t.add(literal, apacheTime(argument))
			literal = ""
		case name == "":
			return nil, fmt.Errorf("has %q, which is none of Apache's directives", source[at[0]:at[1]])
		default:
			t.add(literal, lookUp(nginxVariables(), name))
			literal = ""
		}
	}
	return t.finish(literal + source[end:]), nil
}

func apacheName(argument, letter string) string {
	if name, ok := apacheNames["{"+argument+"}"+letter]; ok {
		return name
	}
	name := apacheNames[letter]
	if strings.HasSuffix(name, "_") {
		name = strings.TrimPrefix(name, "_") + strings.ReplaceAll(strings.ToLower(argument), "-", "_")
	}
	return name
}

// apacheTime returns the variable for %{layout}t.
func apacheTime(layout string) variable {
	layout = strings.TrimPrefix(strings.TrimPrefix(layout, "begin:"), "end:")
	layout = strings.NewReplacer("%F", "%Y-%m-%d", "%T", "%H:%M:%S").Replace(layout)
	v := textValue
	switch strings.TrimSpace(strings.TrimSuffix(layout, "%z")) {
	case "sec", "msec", "usec", "msec_frac", "usec_frac":
		return bigIntValue.named("time_" + layout)
	case "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S", "%d/%b/%Y:%H:%M:%S", "%d/%b/%Y %H:%M:%S":
		if v = typed(column.TimestampOf(3), anyText); strings.HasSuffix(layout, "%z") {
			v = typed(instant(3), anyText)
		}
	}
	return v.named("time_local").spaced(strings.Count(layout, " "))
}
