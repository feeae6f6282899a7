package protobuf

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/engine/column"
)

// TextFor returns a .proto file whose one message, Record, holds some columns. They are numbered in order, and each may be absent.
func TextFor(columns []column.Field) (string, error) {
	var d deriver
	if err := d.message("Record", columns, ""); err != nil {
		return "", fmt.Errorf("the columns make no Protobuf message: %w", err)
	}
	slices.Sort(d.imports)
	return "syntax = \"proto3\";\n\n" + strings.Join(slices.Compact(d.imports), "") + d.text.String(), nil
}

type deriver struct {
	text    strings.Builder
	imports []string
}

func (d *deriver) message(name string, fields []column.Field, indent string) error {
	fmt.Fprintf(&d.text, "%smessage %s {\n", indent, name)
	for i, f := range fields {
		declared, err := d.labelled(fmt.Sprint("Row", i+1), f.Type, indent+"  ")
		if !protoreflect.Name(f.Name).IsValid() {
			err = errors.New("a name may have only ASCII letters, digits and _")
		}
		if err != nil {
			return format.InColumn(f.Name, err)
		}
		fmt.Fprintf(&d.text, "%s  %s %s = %d;\n", indent, declared, f.Name, i+1)
	}
	fmt.Fprintf(&d.text, "%s}\n", indent)
	return nil
}

// labelled returns what comes before a field's name. A ROW in it is declared first, under the given name.
func (d *deriver) labelled(name string, t column.Type, indent string) (string, error) {
	switch {
	case t.Kind == column.Array:
		element, err := d.typeOf(name, t.Fields[0].Type, indent)
		return "repeated " + element, err
	case t.Kind == column.Map && (t.Fields[0].Type.Kind == column.String || t.Fields[0].Type.Kind.IsInteger()):
		key, _ := d.typeOf(name, t.Fields[0].Type, indent) // which it has
		element, err := d.typeOf(name, t.Fields[1].Type, indent)
		return "map<" + key + ", " + element + ">", err
	}
	declared, err := d.typeOf(name, t, indent)
	return "optional " + declared, err
}

func (d *deriver) typeOf(name string, t column.Type, indent string) (string, error) {
	switch t.Kind {
	case column.Boolean:
		return "bool", nil
	case column.TinyInt, column.SmallInt, column.Int:
		return "int32", nil
	case column.BigInt:
		return "int64", nil
	case column.Float, column.Double, column.Bytes:
		return strings.ToLower(t.Kind.String()), nil
	case column.String, column.Decimal, column.Date, column.Time:
		return "string", nil
	case column.Timestamp, column.TimestampLTZ:
		return d.imported("Timestamp"), nil
	case column.Interval:
		return d.imported("Duration"), nil
	case column.Row:
		return name, d.message(name, t.Fields, indent)
	}
	return "", fmt.Errorf("no Protobuf type holds %s there; cast it", t)
}

func (d *deriver) imported(name string) string {
	d.imports = append(d.imports, fmt.Sprintf("import \"google/protobuf/%s.proto\";\n", strings.ToLower(name)))
	return "google.protobuf." + name
}
