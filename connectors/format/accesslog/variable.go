package accesslog

import (
	"math"
	"strconv"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

// variable says how a value is written in a line, and which columns it gives.
type variable struct {
	name  string
	shape shape
	// spaces counts those that every value has.
	spaces int
	// list is set if there may be several values, with ", " or " : " between them.
	list bool
	// lead is what every value begins with. It lets the variable follow another directly.
	lead string
	// parts are its columns. One without a name has the variable's.
	parts []part
}

// part is a column that is read from a value.
type part struct {
	column.Field
	hidden bool
	// pick, if set, returns the column's share of a value.
	pick func(value string) string
	// reduce, if set, makes one number of a list, unless the column is declared as text.
	reduce func(list string) string
}

// shape is what a value must look like. A dash fits every shape but a time.
type shape uint8

const (
	anyText shape = iota
	oneWord
	address
	userName
	number
	localTime
	isoTime
)

func (v *variable) fits(s string) bool {
	switch v.shape {
	case oneWord, address:
		i := strings.IndexByte(s, ' ')
		return i < 0 || v.list && i > 0 && (s[i-1] == ',' || hasPrefix(s[i:], " : "))
	case userName: // it may have spaces, but a dash beside one is another field
		return !hasPrefix(s, "- ") && !strings.HasSuffix(s, " -")
	case number:
		for i := range len(s) {
			if c := s[i]; c-'0' > 9 && c != '-' && c != '.' && (!v.list || c != ',' && c != ' ' && c != ':') {
				return false
			}
		}
		return true
	case localTime:
		return len(s) >= len("17/May/2015") && s[2] == '/'
	case isoTime:
		return text.IsISO(s)
	}
	return true
}

func typed(t column.Type, s shape) variable {
	return variable{shape: s, parts: []part{{Field: column.Field{Type: t}}}}
}

func instant(precision int) column.Type {
	return column.Type{Kind: column.TimestampLTZ, Precision: precision}
}

func textPart(name string, pick func(string) string) part {
	return part{Field: column.Field{Name: name, Type: column.String.Type()}, pick: pick}
}

func hidden(p part) part {
	p.hidden = true
	return p
}

// The kinds of variable that several formats have.
var (
	textValue    = typed(column.String.Type(), anyText)
	wordValue    = typed(column.String.Type(), oneWord)
	addressValue = typed(column.String.Type(), address)
	userValue    = typed(column.String.Type(), userName)
	intValue     = typed(column.Int.Type(), number)
	bigIntValue  = typed(column.BigInt.Type(), number)
	doubleValue  = typed(column.Double.Type(), number)
	localValue   = typed(instant(3), localTime)
	requestParts = []part{textPart("method", methodOf), textPart("path", pathOf), textPart("protocol", protocolOf)}
)

func (v variable) named(name string) variable {
	v.name = name
	return v
}

func (v variable) leading(lead string) variable {
	v.lead = lead
	return v
}

func (v variable) spaced(spaces int) variable {
	v.spaces = spaces
	return v
}

func (v variable) with(parts ...part) variable {
	v.parts = parts
	return v
}

// listed lets a variable hold a list. A list of numbers is reduced to one.
func (v variable) listed(reduce func(string) string) variable {
	v.list = true
	return v.with(part{Field: v.parts[0].Field, reduce: reduce})
}

// joined returns one variable for two whose values nothing tells apart.
func joined(a, b variable) variable {
	return textValue.named(a.name + "_" + b.name).leading(a.lead).spaced(a.spaces + b.spaces)
}

// splitRequest keeps a request that is not HTTP whole, as the path.
func splitRequest(request string) (method, path, protocol string) {
	if method, path = word(request); path == "" || strings.IndexByte(method, '\\') >= 0 {
		return "", request, ""
	}
	if i := strings.LastIndexByte(path, ' '); i >= 0 && method != "" && hasPrefix(path[i:], " HTTP/") {
		return method, path[:i], path[i+1:]
	}
	return method, path, ""
}

func methodOf(request string) string {
	method, _, _ := splitRequest(request)
	return method
}

func pathOf(request string) string {
	_, path, _ := splitRequest(request)
	return path
}

func protocolOf(request string) string {
	_, _, protocol := splitRequest(request)
	return protocol
}

func firstItem(list string) string {
	first, _, _ := strings.Cut(list, ",")
	return first
}

func lastItem(list string) string { return list[strings.LastIndexByte(list, ' ')+1:] }

// sumOfItems adds up a list in which a dash is no number.
func sumOfItems(list string) string {
	if strings.IndexByte(list, ' ') < 0 {
		return list
	}
	const micros = 1e6 // whole numbers add up exactly
	sum, found := 0.0, false
	for item := range strings.FieldsSeq(list) {
		if n, err := strconv.ParseFloat(strings.TrimSuffix(item, ","), 64); err == nil {
			sum, found = sum+math.Round(n*micros), true
		}
	}
	if !found {
		return ""
	}
	return strconv.FormatFloat(sum/micros, 'f', -1, 64)
}
