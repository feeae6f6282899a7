package randomquery

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// value is nil for NULL, or else the Go type of its kind.
type value any

type kind int

const (
	integer   kind = iota // int64, of an INT or a BIGINT
	fraction              // float64, of a DOUBLE or a DECIMAL; always so short in binary that sums are exact
	text                  // string
	boolean               // bool
	timestamp             // instant
)

func (k kind) String() string {
	return [...]string{"BIGINT", "DOUBLE", "STRING", "BOOLEAN", "TIMESTAMP(3)"}[k]
}

// instant counts milliseconds since 1970.
type instant int64

const second instant = 1000

// interval spells a whole number of seconds.
func (i instant) interval() string { return fmt.Sprintf("INTERVAL '%d' SECOND", i/second) }

// compare orders values, with NULL first and equal to itself.
func compare(a, b value) int {
	if a == nil || b == nil {
		return compare(a != nil, b != nil)
	}
	if s, ok := a.(string); ok {
		return cmp.Compare(s, b.(string))
	}
	return cmp.Compare(number(a), number(b))
}

func number(v value) float64 {
	switch v := v.(type) {
	case int64:
		return float64(v)
	case instant:
		return float64(v)
	case bool:
		if v {
			return 1
		}
		return 0
	}
	return v.(float64)
}

// literal spells a value, in the same way for all that are equal.
func literal(v value) string {
	switch v := v.(type) {
	case nil:
		return "NULL"
	case float64:
		return strconv.FormatFloat(v+0, 'f', -1, 64) // the sum turns -0 into 0
	case string:
		return "'" + v + "'"
	case instant:
		return time.UnixMilli(int64(v)).UTC().Format("TIMESTAMP '2006-01-02 15:04:05.000'")
	}
	return fmt.Sprint(v)
}

type row []value

func (r row) String() string { return "(" + list(r, literal) + ")" }

// bag counts rows by their text.
type bag map[string]int

func bagOf(rows []row) bag {
	b := bag{}
	for _, r := range rows {
		b[r.String()]++
	}
	return b
}

// partition groups items by a key, keeping their order.
func partition[T any](items []T, key func(T) row) (groups [][]T) {
	index := map[string]int{}
	for _, item := range items {
		k := key(item).String()
		if _, ok := index[k]; !ok {
			index[k], groups = len(groups), append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], item)
	}
	return groups
}

func distinct(rows []row) []row {
	return mapped(partition(rows, func(r row) row { return r }), func(same []row) row { return same[0] })
}

func mapped[T, U any](items []T, f func(T) U) []U {
	result := make([]U, len(items))
	for i, item := range items {
		result[i] = f(item)
	}
	return result
}

func filtered[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func list[T any](items []T, spell func(T) string) string {
	return strings.Join(mapped(items, spell), ", ")
}
