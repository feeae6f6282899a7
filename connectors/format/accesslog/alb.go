package accesslog

import (
	"strings"
	"sync"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/column"
)

// ALB declares the format of AWS's Application Load Balancer.
func ALB() format.Definition {
	return format.Definition{
		Name:        "alb",
		Doc:         "Each line is a request to an AWS Application Load Balancer. `-` is NULL, and fields that AWS appends are left out.",
		ReadOptions: []option.Spec{format.Charset.Spec},
		Columns:     alb().fields(false),
		Hidden:      func(option.Values) []column.Field { return alb().fields(true) },
		Open:        func(s format.Schema, _ option.Values) (format.Format, error) { return alb().open(s) },
		Recognize:   alb().recognize,
	}
}

// alb reads the fields that AWS has appended over the years only if they are wanted. A line may end at any of them.
var alb = sync.OnceValue(func() *dialect {
	variables := map[string]variable{
		"time": typed(instant(6), isoTime), "request_creation_time": typed(instant(6), oneWord),
		"client": endpoint("client"), "target": endpoint("target"),
		"request_processing_time": doubleValue, "target_processing_time": doubleValue, "response_processing_time": doubleValue,
		"elb_status_code": intValue, "target_status_code": intValue, "matched_rule_priority": intValue,
		"received_bytes": bigIntValue, "sent_bytes": bigIntValue,
		"request": textValue.with(
			textPart("request_verb", methodOf), textPart("request_url", albURL), textPart("request_proto", protocolOf), hidden(textPart("", nil))),
	}
	for _, name := range []string{"type", "elb", "ssl_cipher", "ssl_protocol"} {
		variables[name] = wordValue
	}
	first := compile(`$type $time $elb $client $target $request_processing_time $target_processing_time $response_processing_time `+
		`$elb_status_code $target_status_code $received_bytes $sent_bytes "$request" "$user_agent" $ssl_cipher $ssl_protocol`, variables)
	later := compile(` $target_group_arn "$trace_id" "$domain_name" "$chosen_cert_arn" $matched_rule_priority $request_creation_time `+
		`"$actions_executed" "$redirect_url" "$error_reason" "$target_port_list" "$target_status_code_list" "$classification" `+
		`"$classification_reason" $conn_trace_id "$transformed_host" "$transformed_uri" "$request_transform_status"`, variables,
	).optionalFrom("trace_id")
	d := dialectOf("an ALB log", first)
	for _, f := range later.fields {
		d.add(f.variable)
	}
	d.escapes, d.fewest = byteEscapes, len(first.fields)
	d.cut = func(line string, values []string) error {
		rest, err := first.match(line, values)
		if values = values[len(first.fields):]; len(values) > 0 {
			clear(values)
			_, _ = later.match(rest, values) // what a short line lacks is NULL
		}
		return err
	}
	return d
})

// endpoint is an address and a port, with a colon between them.
func endpoint(name string) variable {
	return wordValue.with(
		textPart(name+"_ip", func(s string) string { return strings.Trim(s[:max(strings.LastIndexByte(s, ':'), 0)], "[]") }),
		part{
			Field: column.Field{Name: name + "_port", Type: column.Int.Type()},
			pick:  func(s string) string { return s[strings.LastIndexByte(s, ':')+1:] },
		})
}

// albURL drops the dash that stands for the protocol of a malformed request.
func albURL(request string) string {
	return strings.TrimSuffix(strings.TrimSpace(pathOf(request)), " -")
}
