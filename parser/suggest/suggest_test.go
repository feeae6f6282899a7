package suggest

import "testing"

func TestClosest(t *testing.T) {
	names := []string{"amount", "From", "id", "x", "window_start"}
	for word, want := range map[string]string{
		"amout": "amount", "AMOUNTS": "amount", "form": "From", "ib": "id", "windowstrat": "window_start",
		"y": "", "price": "", "": "",
	} {
		if got, _ := Closest(word, names); got != want {
			t.Errorf("Closest(%q) = %q, want %q", word, got, want)
		}
	}
	if got := Hint("amout", names) + Hint("price", names); got != `; did you mean "amount"?` {
		t.Errorf("got %q", got)
	}
}

func TestHintAmong(t *testing.T) {
	entries := []Entry{
		{Name: "ip_in_cidr", Doc: "Whether an address is in a range."},
		{Name: "regexp", Aliases: []string{"regexp_matches"}, Doc: "Whether a pattern matches."},
		{Name: "like", Doc: "Whether a pattern matches."},
		{Name: "date"},
		{Name: "counter_rate"},
		{Name: "corr", Doc: "Pearson's coefficient."},
	}
	for range 30 {
		entries = append(entries, Entry{Name: "other", Doc: "Whether it is."})
	}
	for word, want := range map[string]string{
		"cidr_match": `"ip_in_cidr" or "regexp"`, "regex_matches": `"regexp_matches"`, "pearson": `"corr"`, "rate": `"date" or "counter_rate"`,
		"whether": "", "frobnicate": "", "_": "",
	} {
		if want != "" {
			want = "; did you mean " + want + "?"
		}
		if got := HintAmong(word, entries); got != want {
			t.Errorf("HintAmong(%q) = %q, want %q", word, got, want)
		}
	}
}
