package format

import (
	"slices"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/streamsql/streamsql/connectors/format/infer"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/text"
)

var dateOrders = []string{text.AnyOrder: "", text.DayFirst: "DMY", text.MonthFirst: "MDY"}

// The options that several formats of text take for reading.
var (
	Charset = option.New(option.Spec{
		Name: "encoding", Doc: "The text's encoding. If unset it is UTF-8, or UTF-16 after a byte-order mark.",
	}, "an encoding such as windows-1252, utf-16le or shift_jis", func(name string) (encoding.Encoding, bool) {
		if name == "latin-1" {
			name = "latin1"
		}
		e, err := htmlindex.Get(name)
		return e, err == nil && e != encoding.Replacement
	})
	DateOrder = option.Enum(option.Spec{
		Name: "date_order", Doc: "Whether the day or the month is first in 03/04/2026. If unset, it is inferred from the other dates.",
	}, dateOrders[text.DayFirst:]...)
	DecimalSeparator = option.New(option.Spec{
		Name: "decimal_separator", Doc: "The decimal mark. The other character may then separate thousands. If unset, it is inferred from the numbers.",
	}, "'.' or ','", func(s string) (byte, bool) {
		if s != "." && s != "," {
			return 0, false
		}
		return s[0], true
	})
)

// LocaleOf returns the locale that the options give.
func LocaleOf(v option.Values) infer.Locale {
	return infer.Locale{Decimal: DecimalSeparator.Of(v), Order: text.DateOrder(slices.Index(dateOrders, DateOrder.Of(v)))}
}
