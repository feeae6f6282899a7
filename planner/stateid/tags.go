package stateid

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/streamsql/streamsql/engine/algebra"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/window"
	"github.com/streamsql/streamsql/engine/xslices"
)

// Checkpoints hold digests of these tags. Many look like what EXPLAIN prints, but that may be reworded, and a tag may not.
var (
	kindTags = map[column.Kind]string{
		column.Null: "NULL", column.Boolean: "BOOLEAN", column.TinyInt: "TINYINT", column.SmallInt: "SMALLINT", column.Int: "INT",
		column.BigInt: "BIGINT", column.Decimal: "DECIMAL", column.Float: "FLOAT", column.Double: "DOUBLE", column.String: "STRING",
		column.Bytes: "BYTES", column.Date: "DATE", column.Time: "TIME", column.Timestamp: "TIMESTAMP", column.TimestampLTZ: "TIMESTAMP_LTZ",
		column.Interval: "INTERVAL DAY TO SECOND", column.MonthInterval: "INTERVAL YEAR TO MONTH",
		column.Array: "ARRAY", column.Map: "MAP", column.Row: "ROW", column.Variant: "VARIANT",
	}
	exprTags   = [...]string{expr.And: "and", expr.Or: "or", expr.Case: "case", expr.Coalesce: "coalesce"}
	windowTags = [...]string{window.Tumble: "TUMBLE", window.Hop: "HOP", window.Cumulate: "CUMULATE"}
	joinTags   = [...]string{
		algebra.InnerJoin: "inner", algebra.LeftJoin: "left", algebra.RightJoin: "right",
		algebra.FullJoin: "full", algebra.SemiJoin: "semi", algebra.AntiJoin: "anti",
	}
	overTags = [...]string{
		algebra.RowNumber: "row_number", algebra.Rank: "rank", algebra.DenseRank: "dense_rank", algebra.Ntile: "ntile",
		algebra.PercentRank: "percent_rank", algebra.CumeDist: "cume_dist", algebra.Lag: "lag", algebra.Lead: "lead",
		algebra.FirstValue: "first_value", algebra.LastValue: "last_value", algebra.Aggregated: "aggregate",
	}
	referenceTags = [...]string{algebra.ReferLast: "last", algebra.ReferFirst: "first", algebra.ReferSummary: "summary"}
	skipTags      = [...]string{algebra.SkipToNextRow: "next row", algebra.SkipPastLastRow: "past", algebra.SkipToFirst: "first", algebra.SkipToLast: "last"}
)

// Digest returns a short text that stands for some words, in every build.
func Digest(words ...string) string {
	var spelled []byte
	for _, word := range words {
		spelled = append(append(strconv.AppendInt(spelled, int64(len(word)), 10), ':'), word...)
	}
	sum := sha256.Sum256(spelled)
	return hex.EncodeToString(sum[:12])
}

// TypeTag returns the word that stands for a type.
func TypeTag(t column.Type) string {
	switch tag := kindTags[t.Kind]; t.Kind {
	case column.Decimal:
		return tag + "(" + numbers(t.Precision) + ", " + numbers(t.Scale) + ")"
	case column.Time, column.Timestamp, column.TimestampLTZ:
		return tag + "(" + numbers(t.Precision) + ")"
	case column.Array, column.Map, column.Row:
		return tag + "<" + xslices.Join(t.Fields, ", ", func(f column.Field) string {
			return when(t.Kind == column.Row, nameTag(f.Name)+" ") + TypeTag(f.Type)
		}) + ">"
	default:
		return tag
	}
}

func nameTag(name string) string {
	const digits, letters = "0123456789", "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	if name != "" && strings.Trim(name, letters+digits) == "" && !strings.Contains(digits, name[:1]) {
		return name
	}
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}

func numbers[T ~int | ~int64](values ...T) string {
	return xslices.Join(values, " ", func(n T) string { return strconv.FormatInt(int64(n), 10) })
}

// when returns a tag if a condition holds, and otherwise the empty word.
func when(condition bool, tag string) string {
	if condition {
		return tag
	}
	return ""
}
