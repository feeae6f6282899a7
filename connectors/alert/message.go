package alert

import (
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/streamsql/streamsql/engine/text"
)

// maxValueRunes bounds a value within a text, since Slack cuts a long message short. The row has it whole.
const maxValueRunes = 1000

// forSlack escapes the three characters with which a value could mention a channel or disguise a link.
func forSlack(value string) string {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(value)
}

func asItIs(value string) string { return value }

// body returns the JSON that is posted.
func (a *Alert) body(an announcement) []byte {
	escape := asItIs
	if a.webhook != nil {
		escape = forSlack
	}
	return fmt.Appendf(nil, `{"status":"%s","alert":%s,"text":%s,"row":%s}`,
		an.Status, text.AppendJSONString(nil, a.Name), text.AppendJSONString(nil, a.text(an.Status, an.Row, escape)), an.Row)
}

// line returns an announcement as one line for a person.
func (a *Alert) line(an announcement) string {
	message := strings.Join(strings.Fields(a.text(an.Status, an.Row, asItIs)), " ")
	return fmt.Sprintf("%s [%s %s] %s\n", an.At.In(a.env.Zone).Format(time.TimeOnly), a.Name, an.Status, message)
}

// text returns the message for a row. It is never blank, which Slack would refuse.
func (a *Alert) text(s status, row string, escape func(string) string) string {
	values, listed := map[string]string{}, []string{}
	for name, value := range gjson.Parse(row).ForEach {
		values[name.Str] = escape(spell(value))
		listed = append(listed, escape(name.Str)+"="+values[name.Str])
	}
	message := orElse(a.firing.fill(values), escape(a.Name)+": "+strings.Join(listed, ", "))
	if s == resolved {
		return orElse(a.resolved.fill(values), "Resolved: "+message)
	}
	return message
}

func orElse(message, fallback string) string {
	if strings.TrimSpace(message) == "" {
		return fallback
	}
	return message
}

// spell writes a value as a table on a terminal does: 0.000333333, where the JSON has 3.333333333333333E-4.
func spell(value gjson.Result) string {
	spelt := value.Raw
	switch value.Type {
	case gjson.Null:
		return "NULL"
	case gjson.String:
		spelt = value.Str
	case gjson.Number:
		spelt = text.Readable{Rounds: true}.Number(spelt)
	}
	if cut := fmt.Sprintf("%.*s", maxValueRunes, spelt); len(cut) < len(spelt) {
		return cut + "…"
	}
	return spelt
}
