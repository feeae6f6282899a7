package suggest

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Entry is something with a name, such as a function, and what is said about it.
type Entry struct {
	Name    string
	Aliases []string
	Doc     string
}

// HintAmong is Hint for entries. Besides one that is spelled nearly as word is, it suggests those that share word's rarest terms.
func HintAmong(word string, entries []Entry) string {
	const maxTerms, maxNames = 8, 3
	var spellings, names []string
	for _, e := range entries {
		spellings = append(spellings, e.Name)
	}
	for _, e := range entries {
		spellings = append(spellings, e.Aliases...)
	}
	spelled, isMisspelt := Closest(word, spellings)
	if isMisspelt {
		names = append(names, strconv.Quote(spelled))
	}
	terms := termsOf(word)
	terms = terms[:min(len(terms), maxTerms)]
	for _, e := range related(terms, entries) {
		lacks := func(term string) bool { return e.weightOf(term) < nameWeight }
		if !isMisspelt || (e.Name != spelled && !slices.Contains(e.Aliases, spelled) && !slices.ContainsFunc(terms, lacks)) {
			names = append(names, strconv.Quote(e.Name))
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "; did you mean " + strings.Join(names[:min(len(names), maxNames)], " or ") + "?"
}

// related ranks entries as a search engine would: each term adds to the score of
// the entries that have it, the more the rarer it is. It returns those near the best.
func related(terms []string, entries []Entry) (best []Entry) {
	const closeToBest, leastScore = 0.8, 3
	scores, top := map[string]float64{}, 0.0
	for _, term := range terms {
		holders := slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return e.weightOf(term) == 0 })
		for _, e := range holders {
			scores[e.Name] += e.weightOf(term) * math.Log(float64(len(entries))/float64(len(holders)))
			top = max(top, scores[e.Name])
		}
	}
	best = slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return scores[e.Name] < max(leastScore, closeToBest*top) })
	slices.SortStableFunc(best, func(a, b Entry) int { return cmp.Compare(scores[b.Name], scores[a.Name]) })
	return best
}

// nameWeight is the least weight of a term in a name. One in a doc has 1.
const nameWeight = 1.5

// weightOf says how much an entry has to do with a term: most if the term is much of one of its names.
func (e Entry) weightOf(term string) (weight float64) {
	const shortestInDoc = 3
	isTerm := func(other string) bool { return sameStem(term, other) }
	for _, name := range append([]string{e.Name}, e.Aliases...) {
		if parts := termsOf(name); slices.ContainsFunc(parts, isTerm) {
			weight = max(weight, nameWeight+0.5/float64(len(parts)))
		}
	}
	if len(term) >= shortestInDoc && slices.ContainsFunc(termsOf(e.Doc), isTerm) {
		weight = max(weight+0.25, 1)
	}
	return weight
}

// sameStem reports whether two terms are equal, or one of some length starts the other, as "match" does "matches".
func sameStem(a, b string) bool {
	const shortestStem = 4
	return a == b || (min(len(a), len(b)) >= shortestStem && (strings.HasPrefix(a, b) || strings.HasPrefix(b, a)))
}

func termsOf(s string) []string {
	return strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !unicode.IsLetter(r) })
}
