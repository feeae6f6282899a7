package flinksql

import (
	"regexp"

	"github.com/streamsql/streamsql/engine/column"
)

// These match the paths and the keys that mean the same to Flink.
var (
	plainJSONPath = regexp.MustCompile(`^\$(\.\w+|\[\d+\])*$`)
	plainJSONKey  = regexp.MustCompile(`^[^$/'\\,][^'\\,]*$`)
)

// jsonExtractString writes ->>, which is JSON_VALUE of a scalar and JSON_QUERY of anything else.
func jsonExtractString(c call) sql {
	c.note("Flink gives NULL for text that is not JSON, and may put the keys of an object in another order.")
	located := c.documentAndPath()
	return atomic("COALESCE(JSON_VALUE(" + located + "), JSON_QUERY(" + located + "))")
}

// documentAndPath writes the arguments of -> or ->>. A document that is itself from -> can only be an object or an array.
func (c call) documentAndPath() string {
	path := c.stringConstant(1, "path")
	if plainJSONKey.MatchString(path) {
		path = "$['" + path + "']"
	} else if !plainJSONPath.MatchString(path) || c.Type.Kind != column.String {
		c.refuse("Flink takes only a path of names and indexes, such as '$.a[0]'")
	}
	if inner := (call{c.exprWriter, c.Args[0]}); inner.IsCall("json_extract") {
		return "JSON_QUERY(" + inner.documentAndPath() + "), " + stringLiteral(path)
	}
	return c.arg(0).text + ", " + stringLiteral(path)
}
