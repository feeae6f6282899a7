package accesslog

import (
	"fmt"
	"slices"
	"testing"
)

func FuzzShortcutsChangeNothing(f *testing.F) {
	const source = `$remote_addr - $remote_user [$time_local] "$request" $status $upstream_status $host$uri "$a" $request_time`
	for _, line := range []string{
		`::1 - - [01/Mar/2026:08:00:00 +0000] "GET / HTTP/1.1" 200 200 h/a "" 0.5`,
		`::1 - a b [01/Mar/2026:08:00:00 +0000] "GET /\" HTTP/1.1" - 502, - : 200 h "a"b\\" 0.5 more`,
		`a,b - - [01/Mar/2026:08:00:00] "-" 200 200 : 200 - "`,
	} {
		f.Add(source, line)
	}
	f.Fuzz(func(t *testing.T, source, line string) {
		template, err := compilePasted(source)
		if err != nil {
			return
		}
		match := func() string {
			values := make([]string, len(template.fields))
			rest, err := template.match(line, values)
			if err != nil {
				return "no match"
			}
			return fmt.Sprintf("%q", slices.Concat(values, []string{rest}))
		}
		got := match()
		for i := range template.fields {
			template.fields[i].shortcut = noShortcut
		}
		if want := match(); got != want {
			t.Errorf("%s reads %q as %s, and without shortcuts as %s", source, line, got, want)
		}
	})
}
