package text

import (
	"testing"

	"github.com/streamsql/streamsql/engine/variant"
)

func FuzzVariantsPrintAsWritten(f *testing.F) {
	for _, s := range []string{"", "-", "1.1", "1.10", "12e3", "1e999", "-0", "007", "true", "True", "2026-03-01", "2026-03-01T08:00:00+02:00", "2026-13-01", "123456789012345678901234567890"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		asText, verbatim := variant.Value(EncodeText(nil, s)), variant.Value(EncodeVerbatim(nil, s))
		if asText.Class() != variant.Text || asText.Text() != s {
			t.Errorf("the text %q became %x", s, asText)
		}
		if got := string(AppendVariant(nil, verbatim, nil)); got != s || verbatim.Class() == variant.Text && verbatim != asText {
			t.Errorf("%q became %x, which prints as %q", s, verbatim, got)
		}
	})
}
