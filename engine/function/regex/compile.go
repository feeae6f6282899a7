package regex

import (
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"
)

const (
	unbounded = 1 << 30
	maxNodes  = 400 // keeps a pattern's size and nesting well within regexp's limits
)

type op uint8

const (
	accept    op = iota
	literal      // matches text
	repeat       // matches from least to most characters of class
	alternate    // tries next, and then other
	capture      // records the offset in groups[slot]
	assert       // requires the conditions in holds, such as ^ or \b
)

// node is a step of a pattern, linked to those that follow.
type node struct {
	op          op
	next, other *node
	// first is the set of bytes with which a match from this node may begin.
	first byteSet

	text        string
	class       *class
	least, most int
	lazy        bool
	// searches is set if the repetitions go on up to the next stop, or to the end of the text if that is empty.
	searches bool
	stop     string
	slot     int
	holds    syntax.EmptyOp
}

func (n *node) mayStart(s string, at int) bool { return at == len(s) || n.first.has(s[at]) }

// nextStart returns the first offset from at to last where a match of n may start, or else an offset past last.
func (n *node) nextStart(s string, at, last int) int {
	for end := min(last+1, len(s)); at < end; {
		if c := s[at]; n.first.has(c) {
			break
		} else if at++; c >= utf8.RuneSelf {
			at += widthAt(s, at-1) - 1
		}
	}
	return at
}

type byteSet [4]uint64

var anyByte = byteSet{1<<64 - 1, 1<<64 - 1, 1<<64 - 1, 1<<64 - 1}

func (s *byteSet) has(b byte) bool { return s[b>>6]>>(b&63)&1 != 0 }
func (s *byteSet) add(b byte)      { s[b>>6] |= 1 << (b & 63) }

func union(a, b byteSet) byteSet { return byteSet{a[0] | b[0], a[1] | b[1], a[2] | b[2], a[3] | b[3]} }

// class is a set of characters.
type class struct {
	ascii  [256]bool
	ranges []rune // pairs of bounds, in order
}

// allBut returns the ASCII character that a class such as [^"] lacks, or "" if it lacks none. It fails for any other class.
func (c *class) allBut() (lacking string, ok bool) {
	switch r := c.ranges; {
	case len(r) == 0 || r[0] != 0 || r[len(r)-1] != unicode.MaxRune:
		return "", false
	case len(r) == 4 && r[1]+2 == r[2] && r[2] <= utf8.RuneSelf:
		return string(r[1] + 1), true
	}
	return "", len(c.ranges) == 2
}

func (c *class) has(r rune) bool {
	i, isBound := slices.BinarySearch(c.ranges, r)
	return isBound || i%2 == 1
}

// rangesOf returns the character ranges of an expression that matches a single character.
func rangesOf(re *syntax.Regexp) ([]rune, bool) {
	switch {
	case re.Op == syntax.OpCharClass:
		return re.Rune, true
	case re.Op == syntax.OpAnyChar:
		return []rune{0, unicode.MaxRune}, true
	case re.Op == syntax.OpAnyCharNotNL:
		return []rune{0, '\n' - 1, '\n' + 1, unicode.MaxRune}, true
	case re.Op == syntax.OpLiteral && len(re.Rune) == 1:
		return caseVariants(re.Rune[0], re.Flags), true
	}
	return nil, false
}

func caseVariants(r rune, flags syntax.Flags) []rune {
	ranges := []rune{r, r}
	for other := unicode.SimpleFold(r); flags&syntax.FoldCase != 0 && other != r; other = unicode.SimpleFold(other) {
		ranges = append(ranges, other, other)
	}
	slices.Sort(ranges)
	return ranges
}

// isExact reports whether re is a literal that matches just one sequence of bytes. U+FFFD is not, since it matches any invalid byte.
func isExact(re *syntax.Regexp) bool {
	return re.Op == syntax.OpLiteral && re.Flags&syntax.FoldCase == 0 &&
		!slices.ContainsFunc(re.Rune, func(r rune) bool { return r == utf8.RuneError || !utf8.ValidRune(r) })
}

type compiler struct {
	nodes       int
	unsupported bool
}

// compile returns nil for a pattern that the backtracker cannot run: one that is too large, or that repeats what may be empty.
func compile(re *syntax.Regexp) *node {
	var c compiler
	if start := c.prepend(&node{op: accept, first: anyByte}, re); !c.unsupported {
		return start
	}
	return nil
}

// prepend returns the node that matches re and goes on to next.
func (c *compiler) prepend(next *node, re *syntax.Regexp) *node {
	c.nodes++
	if c.nodes > maxNodes {
		c.unsupported = true
		return next
	}
	if isExact(re) {
		n := &node{op: literal, next: next, text: string(re.Rune)}
		n.first.add(n.text[0])
		return n
	}
	if ranges, ok := rangesOf(re); ok {
		return newRepeat(next, ranges, 1, 1, false)
	}
	switch re.Op {
	case syntax.OpEmptyMatch:
	case syntax.OpNoMatch:
		return newRepeat(next, nil, 1, 1, false)
	case syntax.OpLiteral:
		for _, r := range slices.Backward(re.Rune) {
			next = c.prepend(next, &syntax.Regexp{Op: syntax.OpLiteral, Flags: re.Flags, Rune: []rune{r}})
		}
	case syntax.OpConcat:
		for _, sub := range slices.Backward(re.Sub) {
			next = c.prepend(next, sub)
		}
	case syntax.OpAlternate:
		rest := c.prepend(next, re.Sub[len(re.Sub)-1])
		for _, sub := range slices.Backward(re.Sub[:len(re.Sub)-1]) {
			rest = newAlternate(c.prepend(next, sub), rest, false)
		}
		return rest
	case syntax.OpCapture:
		return newCapture(c.prepend(newCapture(next, 2*re.Cap+1), re.Sub[0]), 2*re.Cap)
	case syntax.OpStar, syntax.OpPlus, syntax.OpQuest, syntax.OpRepeat:
		return c.repetition(next, re)
	default:
		return &node{op: assert, next: next, first: next.first, holds: assertions[re.Op]}
	}
	return next
}

var assertions = map[syntax.Op]syntax.EmptyOp{
	syntax.OpBeginLine: syntax.EmptyBeginLine, syntax.OpEndLine: syntax.EmptyEndLine,
	syntax.OpBeginText: syntax.EmptyBeginText, syntax.OpEndText: syntax.EmptyEndText,
	syntax.OpWordBoundary: syntax.EmptyWordBoundary, syntax.OpNoWordBoundary: syntax.EmptyNoWordBoundary,
}

func (c *compiler) repetition(next *node, re *syntax.Regexp) *node {
	sub, lazy := re.Sub[0], re.Flags&syntax.NonGreedy != 0
	least, most := counts(re)
	if ranges, ok := rangesOf(sub); ok {
		return newRepeat(next, ranges, least, most, lazy)
	}
	if shortest, _ := widths(sub); shortest == 0 && most > 1 {
		c.unsupported = true
		return next
	}
	switch re.Op {
	case syntax.OpRepeat:
		return c.prepend(next, re.Simplify())
	case syntax.OpQuest:
		return newAlternate(c.prepend(next, sub), next, lazy)
	}
	loop := &node{first: anyByte}
	body := c.prepend(loop, sub)
	*loop = *newAlternate(body, next, lazy)
	if re.Op == syntax.OpPlus {
		return body
	}
	return loop
}

func counts(re *syntax.Regexp) (least, most int) {
	switch {
	case re.Op == syntax.OpStar:
		return 0, unbounded
	case re.Op == syntax.OpPlus:
		return 1, unbounded
	case re.Op == syntax.OpQuest:
		return 0, 1
	case re.Max < 0:
		return re.Min, unbounded
	}
	return re.Min, re.Max
}

func newCapture(next *node, slot int) *node {
	return &node{op: capture, next: next, first: next.first, slot: slot}
}

func newAlternate(more, enough *node, lazy bool) *node {
	if lazy {
		more, enough = enough, more
	}
	return &node{op: alternate, next: more, other: enough, first: union(more.first, enough.first)}
}

func newRepeat(next *node, ranges []rune, least, most int, lazy bool) *node {
	n := &node{op: repeat, next: next, class: &class{ranges: ranges}, least: least, most: most, lazy: lazy}
	if most == unbounded {
		n.stop, n.searches = n.class.allBut()
	}
	for b := range byte(utf8.RuneSelf) {
		n.class.ascii[b] = n.class.has(rune(b))
		if n.class.ascii[b] {
			n.first.add(b)
		}
	}
	if len(ranges) > 0 && ranges[len(ranges)-1] >= utf8.RuneSelf {
		n.first[2], n.first[3] = anyByte[2], anyByte[3]
	}
	if least == 0 {
		n.first = union(n.first, next.first)
	}
	return n
}
