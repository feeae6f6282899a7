package function

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
)

// displayFunctions write values for people to read.
func displayFunctions() []*Function {
	return []*Function{{
		Name: "printf", Signature: "format STRING, values ANY... -> STRING", bind: bindFunc(bindPrintf),
		Doc: "Formats values by Java's `%s`, `%d`, `%f`, `%e`, `%g`, `%x`, `%o`, `%c` and `%b`, or C's `%i` and `%ld`, " +
			"with the flags `-`, `0`, `+`, `,` and a space, a width and a precision.",
		Example: "PRINTF('%s: %05d, %.2f', 'a', 42, 1.5)", Want: "a: 00042, 1.50",
	}, {
		Name: "format", Signature: "format STRING, values ANY... -> STRING", bind: bindFunc(bindFormat),
		Doc:     "Puts values in place of `{}`, or of `{0}`, `{:>8}`, `{:05d}`, `{:,.2f}` and the like, as Python does.",
		Example: "FORMAT('{} took {:,.1f} ms', '/api', 1234.56)", Want: "/api took 1,234.6 ms",
	}, {
		Name: "to_char", Signature: "time DATETIME, template STRING -> STRING | length INTERVAL, template STRING -> STRING | n NUMBER, template STRING -> STRING",
		Doc:     "Formats a time, an interval or a number by one of PostgreSQL's [templates](#patterns-and-units).",
		Example: "TO_CHAR(TIMESTAMP '2026-03-01 08:15:42', 'Dy DD Mon YYYY HH24:MI')", Want: "Sun 01 Mar 2026 08:15",
		bind: byOverload{bindFunc(bindTimeToChar), withMicrosArg(byPattern(1, intervalToChar)), bindFunc(bindNumberToChar)},
	}, {
		Name: "format_bytes", Aliases: []string{"pg_size_pretty", "formatreadablesize"}, Signature: "bytes NUMBER -> STRING",
		Doc:     "A size in bytes, KiB, MiB and so on, rounded down to a tenth.",
		Example: "FORMAT_BYTES(16000)", Want: "15.6 KiB",
		bind: bindFunc(func(c *call) *expr.Expr {
			return buildString1(formatBytes).bind(c.withArgs(c.cast(c.args[0], column.BigInt.Type())))
		}),
	}, {
		Name: "bar", Signature: "x DOUBLE, min DOUBLE, max DOUBLE, width INT = 80 -> STRING", bind: buildStringRow(bar),
		Doc:     "A bar for a chart, which is empty at min and fills the width at max. It is padded with spaces.",
		Example: "BAR(0.9, 0, 1, 4)", Want: "███▌",
	}}
}

func bindTimeToChar(c *call) *expr.Expr {
	var zone *time.Location
	if c.kind(0) == column.TimestampLTZ {
		zone = c.zone()
	}
	return withMicrosArg(byPattern(1, func(source string) (kernel, error) { return timeToChar(source, zone), nil }))(c)
}

func bindNumberToChar(c *call) *expr.Expr {
	if c.kind(0).IsInteger() { // so that no digit is lost
		c.args[0] = c.cast(c.args[0], column.DecimalOf(maxInt64Digits+1, 0))
	}
	return byPattern(1, numberToChar)(c)
}

func formatBytes(dst []byte, n int64) ([]byte, error) {
	size := uint64(n)
	if n < 0 {
		dst, size = append(dst, '-'), -size
	}
	if size < 1024 {
		return fmt.Appendf(dst, "%d byte%s", size, "s"[:bit(size != 1)]), nil
	}
	prefixes := "KMGTP"
	for size >= 1024*1024 && len(prefixes) > 1 {
		size, prefixes = size/1024, prefixes[1:]
	}
	return fmt.Appendf(dst, "%d.%d %ciB", size/1024, size%1024*10/1024, prefixes[0]), nil
}

func bar(dst []byte, args []*column.Vector, row int) ([]byte, error) {
	const maxWidth = 1000
	x, least, most, width := args[0].Floats[row], args[1].Floats[row], args[2].Floats[row], args[3].Ints[row]
	if width < 1 || width > maxWidth {
		return nil, fmt.Errorf("the width of BAR is %d; use one from 1 to %d", width, maxWidth)
	}
	var eighths int
	if share := (x - least) / (most - least); x > least && x >= most {
		eighths = int(width) * 8
	} else if x > least && !math.IsNaN(share) {
		eighths = int(float64(width) * (x - least) / (most - least) * 8)
	}
	eighths = max(0, min(eighths, int(width)*8))
	start := len(dst)
	dst = append(append(dst, strings.Repeat("█", eighths/8)...), [...]string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]...)
	return padField(dst, start, int(width), "<", " "), nil
}
