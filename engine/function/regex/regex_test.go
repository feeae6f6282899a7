package regex

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// matches returns what regexp's FindAll would, which leaves out an empty match that touches the last.
func matches(m *Matcher, s string) (all [][]int) {
	previous := -1
	for found := m.Find(s); found; found = m.Next() {
		if start, end := m.Bounds(); start < end || start != previous {
			all = append(all, slices.Clone(m.groups))
		}
		_, previous = m.Bounds()
	}
	return all
}

func checkAgainstRegexp(t *testing.T, pattern string, texts ...string) {
	t.Helper()
	re, wantErr := regexp.Compile(pattern)
	m, err := Compile(pattern)
	if (err == nil) != (wantErr == nil) {
		t.Fatalf("Compile(%q): %v, want %v", pattern, err, wantErr)
	}
	if err != nil {
		return
	}
	for _, s := range texts {
		if got, want := matches(m, s), re.FindAllStringSubmatchIndex(s, -1); !slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("%q in %q: got %v, want %v", pattern, s, got, want)
		}
	}
}

func randomPattern(r *rand.Rand, depth int) string {
	pick := func(choices string) string {
		words := strings.Fields(choices)
		return words[r.IntN(len(words))]
	}
	if depth == 0 {
		return pick(`a b ab ba é k . [ab] [^a] \w \s ^ $ \b \B (?m:^) (?m:$) (?i:k) (?i:ab) (?s:.) \x{FFFD} ()`)
	}
	switch a, b := randomPattern(r, r.IntN(depth)), randomPattern(r, depth-1); r.IntN(5) {
	case 0:
		return "(" + a + "|" + b + ")"
	case 1, 2:
		return pick("( (?:") + b + ")" + pick("* + ? *? +? ?? {2} {0,2} {1,3}? {2,} {0}")
	default:
		return a + b
	}
}

func TestAgreesWithRegexp(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	characters := []string{"a", "a", "b", "b", "A", "é", "\u212A", " ", "\n", "\xff", "\xa9", "\xe2\x84"}
	for range 10_000 {
		texts := make([]string, 6)
		for i := range texts {
			for range r.IntN(12) {
				texts[i] += characters[r.IntN(len(characters))]
			}
		}
		checkAgainstRegexp(t, randomPattern(r, 1+r.IntN(5)), texts...)
	}
}

func TestHardSearchesAreHandedOver(t *testing.T) {
	long := strings.Repeat("a", 5000)
	for _, pattern := range []string{`(a+)+[bc]`, `(a|aa)*$`, `\Ba*a*a*[bc]`, `(.*)(.*)(.*)[bc]`} {
		m, err := Compile(pattern)
		if err != nil {
			t.Fatal(err)
		}
		if m.Find(long); !m.exhausted {
			t.Errorf("%s stayed within its budget", pattern)
		}
		checkAgainstRegexp(t, pattern, long, long+"-ab", "ab-"+long+"-aac")
	}
}

func FuzzAgreesWithRegexp(f *testing.F) {
	f.Add(`(&|^)id=([^&]*)`, "a=1&id=2")
	f.Add(`(?i)\b(k+?|é{2,3})*$`, "K éé\xff")
	f.Fuzz(func(t *testing.T, pattern, s string) { checkAgainstRegexp(t, pattern, s) })
}

func BenchmarkFind(b *testing.B) {
	const line = `203.0.113.9 - - [01/Mar/2026:08:15:42 +0000] "GET /shop/item.htm?query=1&session=81723 HTTP/1.1" 200 5120`
	for name, pattern := range map[string]string{
		"parameter": `(&|^)session=([^& ]*)`,
		"absent":    `timeout after (\d+)`,
		"fields":    `^(\S+) \S+ \S+ \[([^\]]+)\] "(GET|POST) (\S+)`,
		"classes":   `\d{3} \d+$`,
	} {
		m, _ := Compile(pattern)
		re := regexp.MustCompile(pattern)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				m.Find(line)
			}
		})
		b.Run(name+"/regexp", func(b *testing.B) {
			for b.Loop() {
				re.FindStringSubmatchIndex(line)
			}
		})
	}
}
