package accesslog

import (
	"net/netip"
	"strings"
	"sync"

	"github.com/streamsql/streamsql/engine/column"
)

// combined is the common and the combined format, with or without Apache's virtual host in front.
var combined = sync.OnceValue(func() *dialect {
	client := addressValue.listed(nil).with(textPart("ip", firstItem), hidden(textPart("forwarded", nil)))
	t := compile(`$ip $ident $user [$ts] "$request" $status $bytes "$referer" "$agent"`, map[string]variable{
		"ip": client, "ident": wordValue, "user": userValue, "ts": localValue, "request": textValue.with(requestParts...),
		"status": intValue, "bytes": bigIntValue,
	}).optionalFrom("referer")
	d := dialectOf("an access log", t)
	ident, user, bytes := t.index("ident"), t.index("user"), t.index("bytes")
	rest, vhost := d.add(textValue.named("rest")), d.add(textValue.with(hidden(part{Field: vhostColumn})))

	match := func(line string, values []string) error {
		after, err := t.match(line, values)
		switch values[rest] = strings.TrimSpace(after); {
		case err != nil:
			return err
		case values[ident] != "-" && (strings.Contains(values[user], " ") || isIP(values[ident])):
			return mismatch{name: "ip ident user [time]", found: line} // there is a field too many
		case values[bytes] == "":
			return mismatch{name: "a status and a size", found: after}
		}
		return nil
	}
	d.cut = func(line string, values []string) error {
		_, after, _ := strings.Cut(line, " ")
		if values[vhost] = ""; hasPrefix(after, "- ") && match(line, values) == nil {
			return nil // as most lines do
		} else if host, after := cutVirtualHost(line); host != "" && match(after, values) == nil {
			values[vhost] = host
			return nil
		}
		return match(line, values)
	}
	return d
})

var vhostColumn = column.Field{Name: "vhost", Type: column.String.Type()}

// cutVirtualHost returns a line's first word if that may be a virtual host: it has a port, or is a name before an address.
func cutVirtualHost(line string) (host, rest string) {
	host, rest, _ = strings.Cut(line, " ")
	if name, port, ok := strings.Cut(host, ":"); ok {
		if name != "" && port != "" && strings.Trim(port, "0123456789") == "" {
			return host, rest
		}
	} else if client, _ := word(rest); client != "-" && !strings.HasSuffix(host, ",") && isIP(client) && !isIP(host) {
		return host, rest
	}
	return "", line
}

// isIP reports whether s is an address, or begins a list of them.
func isIP(s string) bool {
	_, err := netip.ParseAddr(firstItem(s))
	return err == nil
}
