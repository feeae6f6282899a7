package message

import (
	"slices"
	"strings"
)

// Syntax is how a protocol spells its topics, which are levels between separators, and the filters that match them.
type Syntax struct {
	// Noun is the protocol's word for a topic.
	Noun string
	// AnyOne is the wildcard for one level, and AnyRest that for all the remaining ones.
	Separator, AnyOne, AnyRest string
	// RestMayBeNone is set if AnyRest also matches no level.
	RestMayBeNone bool
	MaxBytes      int
	// IsLevel reports whether a level that is no wildcard is valid.
	IsLevel func(level string) bool
}

// IsFilter reports whether a text is a topic, or one with wildcards.
func (s Syntax) IsFilter(text string) bool {
	levels := strings.Split(strings.TrimSuffix(text, s.Separator+s.AnyRest), s.Separator)
	invalid := func(level string) bool { return level != s.AnyOne && (level == s.AnyRest || !s.IsLevel(level)) }
	return text == s.AnyRest || text != "" && len(text) <= s.MaxBytes && !slices.ContainsFunc(levels, invalid)
}

// IsTopic reports whether a message can be sent to a text.
func (s Syntax) IsTopic(text string) bool {
	for level := range strings.SplitSeq(text, s.Separator) {
		if level == s.AnyOne || level == s.AnyRest || !s.IsLevel(level) {
			return false
		}
	}
	return text != "" && len(text) <= s.MaxBytes
}

// Covers reports whether a filter matches a topic, or every topic that another filter does.
func (s Syntax) Covers(filter, other string) bool {
	for {
		wanted, filterRest, filterGoesOn := strings.Cut(filter, s.Separator)
		level, otherRest, otherGoesOn := strings.Cut(other, s.Separator)
		switch {
		case wanted == s.AnyRest:
			return true
		case wanted != level && (wanted != s.AnyOne || level == s.AnyRest):
			return false
		case !filterGoesOn || !otherGoesOn:
			return filterGoesOn == otherGoesOn || s.RestMayBeNone && filterRest == s.AnyRest
		}
		filter, other = filterRest, otherRest
	}
}
