package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
)

// relation is what the server says of a table. Its names are quoted.
type relation struct {
	oid, schema, name string
	// copyable is set if COPY can write to it, as it cannot to a view or under row security.
	copyable   bool
	attributes []attribute
	key        []string // the columns of its primary key
}

// attribute is a column of a relation.
type attribute struct {
	name string
	pgType
	// modifier is the type's length or precision as the server packs it, or -1, and modified spells the type with it.
	modifier int
	modified string
}

const relationQuery = `
SELECT c.oid, n.nspname, c.relname, c.relkind IN ('r', 'p') AND NOT row_security_active(c.oid)
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.oid = coalesce(to_regclass($1), to_regclass($2))`

// attributesQuery gives each column its type beneath any domains, and without a length: a cast to one would cut text short.
const attributesQuery = `
WITH RECURSIVE a AS (
    SELECT attnum, attname, atttypid AS type, atttypmod AS modifier FROM pg_attribute WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped
  UNION ALL
    SELECT attnum, attname, t.typbasetype, t.typtypmod FROM a JOIN pg_type t ON t.oid = a.type AND t.typtype = 'd')
SELECT attname, t.oid, format_type(t.oid, -1), t.typtype = 'e', e.oid, format_type(e.oid, -1), e.typtype = 'e',
    modifier, format_type(t.oid, modifier)
FROM a JOIN pg_type t ON t.oid = a.type AND t.typtype <> 'd' LEFT JOIN pg_type e ON e.typarray = t.oid
ORDER BY attnum`

const keyQuery = `
SELECT attname FROM pg_constraint, unnest(conkey) WITH ORDINALITY k (number, place), pg_attribute
WHERE conrelid = $1 AND contype = 'p' AND attrelid = conrelid AND attnum = number ORDER BY place`

// describe finds a table by its exact name or else, as SQL would, by that in lower case.
func (c *conn) describe(ctx context.Context, name string) (*relation, error) {
	exact, folded := name, name
	if !strings.Contains(name, `"`) {
		exact = xslices.Join(strings.SplitN(name, ".", 2), ".", quote)
		folded = strings.ToLower(exact)
	}
	found, err := c.query(ctx, relationQuery, exact, folded)
	if err != nil {
		return nil, err
	} else if len(found) == 0 {
		return nil, errors.New("the database has no such table; create it first, or name its schema, as in 'table-name' = 'sales.orders'")
	}
	r := &relation{oid: found[0][0], schema: quote(found[0][1]), copyable: found[0][3] == "t"}
	r.name = r.schema + "." + quote(found[0][2])
	attributes, err := c.query(ctx, attributesQuery, r.oid)
	if err != nil {
		return nil, err
	}
	r.attributes = xslices.Map(attributes, attributeOf)
	key, err := c.query(ctx, keyQuery, r.oid)
	r.key = xslices.Map(key, func(row []string) string { return quote(row[0]) })
	return r, err
}

func attributeOf(row []string) attribute {
	typeAt := func(i int) pgType {
		oid, _ := strconv.ParseUint(row[i], 10, 32)
		return pgType{oid: uint32(oid), spelling: row[i+1], enum: row[i+2] == "t"}
	}
	a := attribute{name: quote(row[0]), pgType: typeAt(1), modified: row[8]}
	a.modifier, _ = strconv.Atoi(row[7])
	if element := typeAt(4); element.oid != 0 {
		a.element = &element
	}
	return a
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// find returns the attribute that a declared column stands for. An exact match wins, then one in any case.
func (r *relation) find(f column.Field) (attribute, error) {
	name := quote(f.Name)
	if i := slices.IndexFunc(r.attributes, func(a attribute) bool { return a.name == name }); i >= 0 {
		return r.attributes[i], nil
	}
	alike := xslices.Filter(r.attributes, func(a attribute) bool { return strings.EqualFold(a.name, name) })
	if len(alike) == 1 {
		return alike[0], nil
	}
	has := xslices.Join(r.attributes, ", ", func(a attribute) string { return a.name })
	return attribute{}, fmt.Errorf("the table has no column %q (it has %s)", f.Name, printable(has))
}

// typeMismatch is the error for a column whose declared type does not suit its attribute.
func typeMismatch(f column.Field, a attribute) error {
	return fmt.Errorf("column %s is declared %s, but is %s in the database; declare it as %s",
		column.QuoteName(f.Name), f.Type, printable(a.spelling), a.counterpart())
}
