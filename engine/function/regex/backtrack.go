package regex

import (
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

// A search has a budget of baseSteps, plus stepsPerByte for each byte that it reaches. Past that, regexp takes over.
const (
	baseSteps    = 256
	stepsPerByte = 24
	maxDepth     = 2000
)

// backtracker tries a pattern's choices in order of preference.
type backtracker struct {
	text   string
	groups []int
	// exhausted is set when the search is given up. It then unwinds as if it had matched.
	exhausted       bool
	steps, furthest int
}

func (b *backtracker) reset(from int) {
	b.exhausted, b.steps, b.furthest = false, baseSteps, from
	for i := range b.groups {
		b.groups[i] = -1
	}
}

func (b *backtracker) spend(steps, at int) {
	if at > b.furthest {
		b.steps, b.furthest = b.steps+stepsPerByte*(at-b.furthest), at
	}
	b.steps -= steps
}

func (b *backtracker) match(n *node, at, depth int) bool {
	for s := b.text; ; n = n.next {
		b.spend(1, at)
		if b.steps < 0 || depth > maxDepth {
			b.exhausted = true
			return true
		}
		switch n.op {
		case accept:
			b.groups[1] = at
			return true
		case literal:
			if !strings.HasPrefix(s[at:], n.text) {
				return false
			}
			at += len(n.text)
		case assert:
			if (at > 0 || n.holds&syntax.EmptyBeginText == 0) && emptyContext(s, at)&n.holds == 0 {
				return false
			}
		case capture:
			previous := b.groups[n.slot]
			b.groups[n.slot] = at
			if b.match(n.next, at, depth+1) {
				return true
			}
			b.groups[n.slot] = previous
			return false
		case alternate:
			return (n.next.mayStart(s, at) && b.match(n.next, at, depth+1)) ||
				(n.other.mayStart(s, at) && b.match(n.other, at, depth+1))
		case repeat:
			end, count := n.class.take(s, at, n.least)
			b.spend(count, end)
			if count < n.least {
				return false
			}
			at = end
			if n.most > n.least {
				return b.matchRest(n, at, depth+1)
			}
		}
	}
}

// matchRest matches the optional repetitions of a repeat node, and everything after it.
func (b *backtracker) matchRest(n *node, at, depth int) bool {
	s, spare := b.text, n.most-n.least
	if n.lazy {
		for taken := 1; taken == 1; spare-- {
			b.spend(1, at)
			if n.next.mayStart(s, at) && b.match(n.next, at, depth) {
				return true
			}
			at, taken = n.class.take(s, at, min(spare, 1))
		}
		return false
	}
	end, count := n.takeMost(s, at, spare)
	for b.spend(count, end); !n.next.mayStart(s, end) || !b.match(n.next, end, depth); {
		if end == at {
			return false
		}
		_, width := utf8.DecodeLastRuneInString(s[at:end])
		end -= width
	}
	return true
}

// takeMost is take for a repeat node. If the node searches, the count is of bytes.
func (n *node) takeMost(s string, at, limit int) (end, count int) {
	if !n.searches {
		return n.class.take(s, at, limit)
	} else if i := strings.Index(s[at:], n.stop); i >= 0 && n.stop != "" {
		return at + i, i
	}
	return len(s), len(s) - at
}

// take passes over at most limit characters of the class.
func (c *class) take(s string, at, limit int) (end, count int) {
	for ; count < limit && at < len(s); count++ {
		if c.ascii[s[at]] {
			at++
			continue
		}
		if s[at] < utf8.RuneSelf {
			break
		}
		r, width := utf8.DecodeRuneInString(s[at:])
		if !c.has(r) {
			break
		}
		at += width
	}
	return at, count
}

// emptyContext returns the assertions that hold at an offset. They concern only ASCII, so no character need be decoded.
func emptyContext(s string, at int) syntax.EmptyOp {
	before, after := rune(-1), rune(-1)
	if at > 0 {
		before = rune(s[at-1])
	}
	if at < len(s) {
		after = rune(s[at])
	}
	return syntax.EmptyOpContext(before, after)
}
