package pgcatalog

import (
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/repl/pgwire/pgtypes"
	"github.com/streamsql/streamsql/repl/runtime"
)

// class is a table, a materialized view, or the index of one's key.
type class struct {
	oid        uint32
	name, kind string
	object     *runtime.Object
}

// classes gives each an OID that comes from its name, and so is the same for every connection.
func (c *Catalog) classes() (all []class) {
	const firstOID, mask = 16384, 1<<30 - 2
	for _, o := range c.Session.Served() {
		table := class{firstOID + crc32.ChecksumIEEE([]byte(o.Name))&mask, o.Name, "m", o}
		if o.Kind == ast.TableObject {
			table.kind = "r"
		}
		if all = append(all, table); len(o.Key()) > 0 {
			all = append(all, class{table.oid + 1, o.Name + "_pkey", "i", o})
		}
	}
	return all
}

func (k class) isIndex() bool { return k.kind == "i" }

func (k class) keyFields() []column.Field { return xslices.Pick(k.object.Fields, k.object.Key()) }

func (c *Catalog) fields(k class) []column.Field {
	if k.isIndex() {
		return k.keyFields()
	}
	return c.Session.Columns(k.object)
}

func named(name string) func(column.Field) bool {
	return func(f column.Field) bool { return f.Name == name }
}

func (c *Catalog) rowsOf(table string) (rows []row) {
	switch table {
	case "pg_class":
		return xslices.Map(c.classes(), func(k class) row {
			return rowOf(k.oid, k.name, k.kind, !k.isIndex() && len(k.object.Key()) > 0, len(c.fields(k)), k.object.Rows.Latest().Len())
		})
	case "pg_attribute":
		for _, k := range c.classes() {
			for i, f := range c.fields(k) {
				oid := pgtypes.OID(f.Type)
				rows = append(rows, rowOf(k.oid, i+1, f.Name, oid, pgtypes.Modifier(f.Type), pgtypes.Size(oid), k.isNotNull(f.Name)))
			}
		}
	case "pg_index":
		for _, k := range xslices.Filter(c.classes(), class.isIndex) {
			columns := c.Session.Columns(k.object)
			rows = append(rows, rowOf(k.oid, k.oid-1, xslices.Map(k.keyFields(), func(f column.Field) int { return 1 + slices.IndexFunc(columns, named(f.Name)) })))
		}
	case "pg_type":
		for _, t := range pgtypes.All {
			rows = append(rows, rowOf(t.OID, t.Name, t.Size, t.Category, 0, t.ArrayOID), rowOf(t.ArrayOID, "_"+t.Name, -1, "A", t.OID, 0))
		}
	case "pg_settings":
		settings := c.Settings()
		return xslices.Map(slices.Sorted(maps.Keys(settings)), func(name string) row { return row{name, settings[name]} })
	}
	return rows
}

func (k class) isNotNull(name string) bool {
	st := k.object.Table()
	return st != nil && (slices.ContainsFunc(k.keyFields(), named(name)) ||
		slices.ContainsFunc(st.Columns, func(c ast.Column) bool { return c.Name.Name == name && c.Type != nil && c.Type.NotNull }))
}

// indexDefinitions has, for an index's OID and 0, its statement; and for its OID and a place, the column there.
func (c *Catalog) indexDefinitions() map[string]string {
	all := map[string]string{"": ""} // a MAP needs an entry to have a type
	for _, k := range xslices.Filter(c.classes(), class.isIndex) {
		names := xslices.Map(k.keyFields(), func(f column.Field) string { return f.Name })
		all[fmt.Sprint(k.oid, 0)] = fmt.Sprintf("CREATE UNIQUE INDEX %s ON %s USING hash (%s)", k.name, k.object.Name, strings.Join(names, ", "))
		for i, name := range names {
			all[fmt.Sprint(k.oid, i+1)] = name
		}
	}
	return all
}

// names has those of classes and types, by OID.
func (c *Catalog) names() map[string]string {
	all := map[string]string{}
	for _, k := range c.classes() {
		all[fmt.Sprint(k.oid)] = k.name
	}
	for _, t := range pgtypes.All {
		all[fmt.Sprint(t.OID)], all[fmt.Sprint(t.ArrayOID)] = t.SQLName, t.SQLName+"[]"
	}
	return all
}

// oids has those of classes by name, and those of types by "type" and a name.
func (c *Catalog) oids() map[string]string {
	all := map[string]string{"pg_class": "1259"}
	for _, k := range c.classes() {
		all[strings.ToLower(k.name)] = fmt.Sprint(k.oid)
	}
	for _, t := range pgtypes.All {
		all["type "+t.Name], all["type "+t.SQLName] = fmt.Sprint(t.OID), fmt.Sprint(t.OID)
	}
	return all
}
