package confluent

import (
	"encoding/json"

	"github.com/streamsql/streamsql/engine/column"
)

type jsonSchema struct {
	// Type is empty for a value of any type.
	Type       []string              `json:"type,omitempty"`
	Properties map[string]jsonSchema `json:"properties,omitempty"`
	Items      *jsonSchema           `json:"items,omitempty"`
}

// JSONSchemaFor returns a JSON Schema of the objects that the format json makes of some columns.
func JSONSchemaFor(columns []column.Field) string {
	text, _ := json.Marshal(struct { // of strings, which cannot fail
		Draft      string                `json:"$schema"`
		Type       string                `json:"type"`
		Properties map[string]jsonSchema `json:"properties"`
		More       bool                  `json:"additionalProperties"` // only a closed schema stays compatible when it gains a property
	}{"http://json-schema.org/draft-07/schema#", "object", jsonSchemaOf(column.RowOf(columns...)).Properties, false})
	return string(text)
}

func jsonSchemaOf(t column.Type) (s jsonSchema) {
	switch kind := t.Kind; {
	case kind == column.Variant:
		return s
	case kind == column.Boolean:
		s.Type = []string{"boolean"}
	case kind.IsInteger():
		s.Type = []string{"integer"}
	case kind == column.Decimal:
		s.Type = []string{"number"}
	case kind.IsNumeric():
		s.Type = []string{"number", "string"} // NaN and the infinities are strings
	case kind == column.Array:
		s.Type, s.Items = []string{"array"}, new(jsonSchemaOf(t.Fields[0].Type))
	case kind == column.Map:
		s.Type = []string{"object"}
	case kind == column.Row:
		s.Type, s.Properties = []string{"object"}, map[string]jsonSchema{}
		for _, f := range t.Fields {
			s.Properties[f.Name] = jsonSchemaOf(f.Type)
		}
	default:
		s.Type = []string{"string"}
	}
	s.Type = append(s.Type, "null")
	return s
}
