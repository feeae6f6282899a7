package function

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestJSONDepthIsLimited(t *testing.T) {
	for opener, closer := range map[string]string{"[": "]", `{"a":`: "}"} {
		for depth, want := range map[int]bool{maxJSONDepth: true, maxJSONDepth + 1: false} {
			if isValidJSON(strings.Repeat(opener, depth)+"1"+strings.Repeat(closer, depth)) != want {
				t.Errorf("%d levels of %s: want valid to be %t", depth, opener, want)
			}
		}
	}
}

// FuzzFollowSteps compares the scanner with two libraries. A path is a JSON pointer without its first slash.
func FuzzFollowSteps(f *testing.F) {
	for _, document := range []string{
		` {"a" : [1, {"b": "x\n\u00e9 and a longer text"}, -0.5e+3], "a": 2} `, `{"b": {"a": 1}, "\u0061": [null, {"b": true, "b": false}]}`,
		`{"a": [1, {"b": 2}], "c": 01}`, `{"a": [1,]}`, `{"a" 1}`, `{"a": 1,}`, `"\u12g4"`, "\"a tab:\t, which is not escaped\"", `1.`, `-`, `1e`, `nul`, `[] []`, `"\`, ``,
	} {
		f.Add(document, "a/1/b")
		f.Add(document, "a/-1")
		f.Add(document, "a/-4")
	}
	f.Fuzz(func(t *testing.T, document, path string) {
		p, _ := parseExtractionPath("/" + path)
		got, valid := followSteps(document, p.steps)
		if valid != json.Valid([]byte(document)) {
			t.Fatalf("%q is valid: %t", document, valid)
		}
		var want gjson.Result
		if valid {
			want = gjson.Parse(strings.TrimSpace(document))
		}
		for _, step := range p.steps {
			want = jsonMember(want, step.name)
		}
		if string(got) != want.Raw || got.isString() && got.text() != want.Str {
			t.Errorf("%q has %q at %q, want %q", document, got, path, want.Raw)
		}
	})
}

func jsonMember(value gjson.Result, name string) gjson.Result {
	if index, err := strconv.ParseInt(name, 10, 32); err == nil && value.IsArray() {
		for i, element := range value.Array() {
			if i == int(index) || i == len(value.Array())+int(index) {
				return element
			}
		}
	} else if value.IsObject() {
		for key, member := range value.ForEach {
			if key.Str == name {
				return member
			}
		}
	}
	return gjson.Result{}
}
