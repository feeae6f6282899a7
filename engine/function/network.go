package function

import (
	"fmt"
	"net/netip"
	"net/url"
	"strings"

	"github.com/streamsql/streamsql/engine/text"
)

func networkFunctions() []*Function {
	return []*Function{{
		Name: "parse_url", Signature: "url STRING, part STRING -> STRING | url STRING, part STRING, key STRING -> STRING",
		Doc: "The PROTOCOL, AUTHORITY, USERINFO, HOST, FILE, PATH, QUERY or REF of a URL, " +
			"or with QUERY the value of one key. Text that starts with `/` is taken as a request's path, which has only FILE, PATH, QUERY and REF. Nothing is decoded.",
		Example: "PARSE_URL('https://example.com/a?q=1&r=2', 'QUERY', 'r')", Want: "2",
		bind: byOverload{byPattern(1, urlPart), byPattern(1, queryValue)},
	}, {
		Name: "url_encode", Signature: "s STRING -> STRING", bind: unary(urlEncode),
		Doc:     "Encodes text for a URL's query.",
		Example: "URL_ENCODE('a b/c')", Want: "a+b%2Fc",
	}, {
		Name: "url_decode", Signature: "s STRING -> STRING",
		Doc:     "The reverse of URL_ENCODE, or NULL if an escape is broken.",
		Example: "URL_DECODE('a+b%2Fc')", Want: "a b/c",
		bind: fallible1(func(s string) (string, error) {
			decoded, err := url.QueryUnescape(s)
			return orNull(decoded, err == nil)
		}),
	}, {
		Name: "ip_in_cidr", Signature: "address STRING, range STRING -> BOOLEAN", bind: byPattern(1, inRange),
		Doc:     "Whether an IPv4 or IPv6 address is in a range. The address may have a port. NULL if the text is not an address.",
		Example: "IP_IN_CIDR('10.1.2.3', '10.0.0.0/8')", Want: "TRUE",
	}}
}

// urlEncode escapes as Java does, which unlike Go escapes ~ and leaves * alone.
func urlEncode(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(url.QueryEscape(s), "~", "%7E"), "%2A", "*")
}

// cutURL returns a part of a URL exactly as it is written, which net/url cannot do, and without allocating.
func cutURL(s, part string) (string, bool) {
	s, ref, hasRef := strings.Cut(s, "#")
	protocol, rest, isAbsolute := strings.Cut(s, "://")
	switch {
	case isAbsolute && protocol != "" && !strings.ContainsAny(protocol, "/?"):
		s = rest
	case part == "QUERY" || part == "REF": // these can be found without knowing where a host ends
	case part != "FILE" && part != "PATH", !strings.HasPrefix(s, "/"):
		return "", false
	}
	end := strings.IndexAny(s, "/?")
	if end < 0 {
		end = len(s)
	}
	authority, file := s[:end], s[end:]
	path, query, hasQuery := strings.Cut(file, "?")
	at := strings.LastIndexByte(authority, '@')
	switch part {
	case "PROTOCOL":
		return strings.ToLower(protocol), true
	case "AUTHORITY":
		return authority, true
	case "USERINFO":
		return authority[:max(at, 0)], at >= 0
	case "HOST":
		host := authority[at+1:]
		if colon := strings.LastIndexByte(host, ':'); colon > strings.LastIndexByte(host, ']') {
			host = host[:colon]
		}
		return host, true
	case "FILE":
		return file, true
	case "PATH":
		return path, true
	case "QUERY":
		return query, hasQuery
	}
	return ref, hasRef
}

func urlPart(name string) (kernel, error) {
	switch part := strings.ToUpper(name); part {
	case "PROTOCOL", "AUTHORITY", "USERINFO", "HOST", "FILE", "PATH", "QUERY", "REF":
		return fallible1(func(s string) (string, error) { return orNull(cutURL(s, part)) }), nil
	}
	return nil, fmt.Errorf("a URL has no part %s; use PROTOCOL, AUTHORITY, USERINFO, HOST, FILE, PATH, QUERY or REF", text.Quote(name))
}

func queryValue(part string) (kernel, error) {
	if !strings.EqualFold(part, "QUERY") {
		return nil, fmt.Errorf("the part %s has no keys; use QUERY, or leave the key out", text.Quote(part))
	}
	return fallible3(func(s, _, key string) (string, error) {
		query, _ := cutURL(s, "QUERY")
		for pair := range strings.SplitSeq(query, "&") {
			if name, value, ok := strings.Cut(pair, "="); ok && name == key {
				return value, nil
			}
		}
		return "", errNull
	}), nil
}

func inRange(cidr string) (kernel, error) {
	prefix, err := netip.ParsePrefix(cidr)
	if err != nil {
		return nil, fmt.Errorf("%s is not a range of addresses; write one as '10.0.0.0/8' or '2001:db8::/32'", text.Quote(cidr))
	}
	return fallible1(func(s string) (bool, error) {
		s = strings.TrimSpace(s)
		address, err := netip.ParseAddr(s)
		if err != nil {
			var withPort netip.AddrPort
			withPort, err = netip.ParseAddrPort(s)
			address = withPort.Addr()
		}
		address = address.WithZone("") // the interface of a link-local address
		return orNull(prefix.Contains(address) || prefix.Contains(address.Unmap()), err == nil)
	}), nil
}
