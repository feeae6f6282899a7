package accesslog

import (
	"regexp"
	"strings"
	"sync"
)

var nginxVariable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$(\w+|\{\w+\})`) })

// compile reads a template in nginx's spelling. A variable that is not listed is text.
func compile(source string, variables map[string]variable) *template {
	t, end := &template{}, 0
	for _, at := range nginxVariable().FindAllStringIndex(source, -1) {
		name := strings.ToLower(strings.Trim(source[at[0]:at[1]], "${}"))
		t.add(source[end:at[0]], lookUp(variables, name))
		end = at[1]
	}
	return t.finish(source[end:])
}

func lookUp(variables map[string]variable, name string) variable {
	if v, ok := variables[name]; ok {
		return v.named(name)
	}
	return textValue.named(name)
}

// nginxVariables has those of nginx's variables that are more than text, and those for which only Apache has a directive.
var nginxVariables = sync.OnceValue(func() map[string]variable {
	request := textValue.spaced(2).with(textPart("", nil), hidden(requestParts[0]), hidden(requestParts[1]), hidden(requestParts[2]))
	variables := map[string]variable{}
	for _, kind := range []struct {
		variable
		names string
	}{
		{addressValue, "remote_addr realip_remote_addr server_addr proxy_protocol_addr proxy_protocol_server_addr"},
		{userValue, "remote_user"},
		{localValue.spaced(1), "time_local"},
		{typed(instant(3), isoTime), "time_iso8601"},
		{request, "request"},
		{wordValue, "host hostname server_name scheme request_method server_protocol request_id ssl_protocol ssl_cipher " +
			"upstream_cache_status pipe protocol remote_ident"},
		{textValue.leading("/"), "request_uri uri document_uri"},
		{textValue.leading("?"), "query"},
		{intValue, "status remote_port server_port realip_remote_port proxy_protocol_port proxy_protocol_server_port proxy_port pid"},
		{bigIntValue, "body_bytes_sent bytes_sent bytes_received bytes_transferred request_length connection connection_requests " +
			"tcpinfo_rtt tcpinfo_rttvar request_time_ms request_time_us"},
		{doubleValue, "request_time session_time connection_time msec gzip_ratio"},
		{textValue.listed(nil), "http_x_forwarded_for proxy_add_x_forwarded_for"},
		{wordValue.listed(nil), "upstream_addr"},
		{intValue.listed(lastItem), "upstream_status"},
		{bigIntValue.listed(sumOfItems), "upstream_response_length upstream_bytes_received upstream_bytes_sent"},
		{doubleValue.listed(sumOfItems), "upstream_response_time upstream_connect_time upstream_header_time upstream_queue_time " +
			"upstream_first_byte_time upstream_session_time"},
	} {
		for name := range strings.FieldsSeq(kind.names) {
			variables[name] = kind.variable
		}
	}
	return variables
})
