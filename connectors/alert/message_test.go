package alert

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
)

func alertWith(template string) (*Alert, error) {
	return New(connectors.Env{}, Definition{
		Name: "a", Columns: []column.Field{{Name: "v"}}, Options: []option.Given{{Name: "text", Value: template}, {Name: "url", Value: "https://hooks.example.com/x"}},
	}, nil)
}

func TestText(t *testing.T) {
	for _, c := range []struct{ template, row, want string }{
		{"{v}", `{"v":null}`, "NULL"},
		{"{v}", `{"v":9007199254740993}`, "9007199254740993"},
		{"{v}", `{"v":1.431857103E9}`, "1431857103"},
		{"{v}", `{"v":3.333333333333333E-4}`, "0.000333333"},
		{"{v}", `{"v":["<"]}`, `["&lt;"]`},
		{"{{{v}}}", `{"v":"{v}"}`, "{{v}}"},
		{"{v}", `{"v":" "}`, "a: v= "},
		{"is {v}", `{"renamed":1}`, "a: renamed=1"},
		{"{v}", `{"v":"` + strings.Repeat("世", maxValueRunes+1) + `"}`, strings.Repeat("世", maxValueRunes) + "…"},
	} {
		a, err := alertWith(c.template)
		if err != nil {
			t.Fatal(err)
		} else if got := a.text(firing, c.row, forSlack); got != c.want {
			t.Errorf("%s of %s is %q, not %q", c.template, c.row, got, c.want)
		}
	}
}

// FuzzBody checks that any template and value give JSON with some text, in which only the template has Slack's markup.
func FuzzBody(f *testing.F) {
	f.Add("<!here> {v} {{", `<!channel> "\`)
	f.Add("{ V }}}", "\xff\n")
	f.Fuzz(func(t *testing.T, template, value string) {
		a, err := alertWith(template)
		if err != nil {
			return
		}
		var posted struct{ Text string }
		body := a.body(announcement{Status: firing, Row: `{"v":` + string(text.AppendJSONString(nil, value)) + `}`})
		if err := json.Unmarshal(body, &posted); err != nil || posted.Text == "" || strings.Count(posted.Text, "<") != strings.Count(template, "<") {
			t.Errorf("%s: %v", body, err)
		}
	})
}
