package kafka

import (
	"errors"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/fieldname"
	"github.com/streamsql/streamsql/engine/xslices"
)

var (
	keyFields   = option.Text(option.Spec{Name: "key.fields", Doc: "The columns of the message key, as in `a;b`. `upsert-kafka` uses the primary key instead."})
	keyPrefix   = option.Text(option.Spec{Name: "key.fields-prefix", Doc: "A prefix that the key's columns have in the table but not in the message key. It needs `value.fields-include` to be EXCEPT_KEY."})
	valueFields = option.Enum(option.Spec{Name: "value.fields-include", Default: allFields, Doc: "Whether message values include the key's columns."},
		allFields, "EXCEPT_KEY")
)

const allFields = "ALL"

// fields says which of the declared columns are in a message's key, and which in its value.
type fields struct {
	key, value []int
	prefix     string
}

func fieldsOf(req connectors.Request, v option.Values, upsert bool) (f fields, err error) {
	f.key, f.prefix = req.PrimaryKey, keyPrefix.Of(v)
	if !upsert {
		f.key, err = listedKey(req.Columns, v)
	}
	for i := range req.Columns {
		if valueFields.Of(v) == allFields || !slices.Contains(f.key, i) {
			f.value = append(f.value, i)
		}
	}
	switch which := keyFormat(); {
	case err != nil:
	case upsert && len(f.key) == 0:
		err = errors.New(req.Owner + " needs a PRIMARY KEY, whose columns are the messages' keys")
	case len(f.key) > 0 && !which.In(v):
		err = which.Errorf(v, "is needed for the key's columns, as in 'key.format' = 'json'")
	case len(f.key) == 0 && which.In(v):
		err = which.Errorf(v, "needs the key's columns, as in 'key.fields' = 'id'")
	case len(f.key) == 0 && valueFields.Of(v) != allFields:
		err = valueFields.Errorf(v, "needs a key to leave out; add key.format and key.fields")
	case len(f.key) > 0 && len(f.value) == 0:
		err = valueFields.Errorf(v, "leaves no column for the value; make it ALL")
	case f.prefix != "" && valueFields.Of(v) == allFields:
		err = keyPrefix.Errorf(v, "needs 'value.fields-include' = 'EXCEPT_KEY'")
	case slices.ContainsFunc(f.key, func(i int) bool { return !strings.HasPrefix(req.Columns[i].Name, f.prefix) }):
		err = keyPrefix.Errorf(v, "must begin the name of each column in the key")
	}
	return f, err
}

func listedKey(columns []column.Field, v option.Values) (key []int, _ error) {
	for _, name := range splitList(keyFields.Of(v)) {
		i := fieldname.Find(columns, name)
		if i < 0 || slices.Contains(key, i) {
			return nil, keyFields.Errorf(v, "must list declared columns, each once, and is %s", keyFields.Given(v).Quoted())
		}
		key = append(key, i)
	}
	return key, nil
}

// splitList takes Flink's semicolons, and commas too.
func splitList(text string) []string {
	items := xslices.Map(strings.FieldsFunc(text, func(r rune) bool { return r == ';' || r == ',' }), strings.TrimSpace)
	return slices.DeleteFunc(items, func(item string) bool { return item == "" })
}

func (f fields) keyColumns(all []column.Field) []column.Field {
	return xslices.Map(f.key, func(i int) column.Field {
		return column.Field{Name: strings.TrimPrefix(all[i].Name, f.prefix), Type: all[i].Type}
	})
}

// valueColumns returns nil if the columns are yet to be inferred.
func (f fields) valueColumns(all []column.Field) (columns []column.Field) {
	for _, i := range f.value {
		columns = append(columns, all[i])
	}
	return columns
}
