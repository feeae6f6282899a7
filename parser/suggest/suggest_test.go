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
