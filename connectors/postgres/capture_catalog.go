package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/postgres/pgoutput"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
)

// loggedRelation is what the catalog says of a table whose changes are to be read.
type loggedRelation struct {
	*relation
	partitioned bool
	// leaves are its partitions, or else the table itself.
	leaves []leaf
	// columns has those that the log carries, by their quoted names.
	columns map[string]loggedColumn
	// identity names, unquoted, the columns by which the log finds a row.
	identity []string
}

type leaf struct {
	name, file string
	// full is set if the log has its whole old rows, and identified if it has at least their keys.
	full, identified bool
}

type loggedColumn struct {
	pgoutput.Column
	// version changes if it is altered, even to the same type, or a label of its enum is.
	version  string
	readable bool
}

const kindQuery = `
SELECT relkind, relkind = 'r' AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid) FROM pg_class c WHERE oid = $1`

// firstUserOID is above the object id of every built-in type.
const firstUserOID = "16384"

// identityIndex holds for the index i that is the replica identity of the table c or, if that is FULL, its primary key.
const identityIndex = `i.indrelid = c.oid AND i.indimmediate AND CASE c.relreplident WHEN 'i' THEN i.indisreplident WHEN 'n' THEN false ELSE i.indisprimary END`

const leavesQuery = `
SELECT format('%I.%I', nspname, relname), relfilenode, relkind = 'r' AND relpersistence = 'p', relreplident = 'f', EXISTS (SELECT FROM pg_index i WHERE ` + identityIndex + `)
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
WHERE relkind <> 'p' AND c.oid IN (SELECT $1::oid UNION SELECT relid FROM pg_partition_tree($1::oid)) ORDER BY c.oid`

// spellingQuery gives what the text of a column's values depends on, at any depth: the labels of enums and the fields of composite types.
const spellingQuery = `
WITH RECURSIVE used AS (
    SELECT atttypid AS oid
  UNION
    SELECT part FROM used JOIN pg_type t USING (oid), LATERAL (
        VALUES (t.typelem), (t.typbasetype)
        UNION ALL SELECT f.atttypid FROM pg_attribute f WHERE f.attrelid = t.typrelid
        UNION ALL SELECT rngsubtype FROM pg_range WHERE rngtypid = t.oid) p (part)
    WHERE part <> 0)
SELECT nullif(concat(
    (SELECT array_agg(enumlabel ORDER BY e.oid) FROM pg_enum e WHERE enumtypid IN (TABLE used)),
    (SELECT array_agg(f.attnum ORDER BY t.oid, f.attnum) FROM used JOIN pg_type t USING (oid) JOIN pg_attribute f ON f.attrelid = t.typrelid AND NOT f.attisdropped)), '')`

const loggedColumnsQuery = `
SELECT attname, atttypid, atttypmod, concat_ws(' ', attnum, pg_attribute.xmin,
        (SELECT (` + spellingQuery + `) WHERE atttypid >= ` + firstUserOID + `)),
    has_column_privilege(c.oid, attnum, 'SELECT'),
    EXISTS (SELECT FROM pg_index i WHERE ` + identityIndex + ` AND attnum = ANY ((i.indkey::int2[])[0:i.indnkeyatts - 1]))
FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
WHERE c.oid = $1 AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum`

func (c *conn) describeLogged(ctx context.Context, name string) (*loggedRelation, error) {
	described, err := c.describe(ctx, name)
	if schema, _, qualified := strings.Cut(name, "."); qualified && hasSQLState(err, noPrivilege) {
		return nil, c.lacks(ctx, "this user may not use the table's schema", "GRANT USAGE ON SCHEMA "+quote(unquote(schema))+" TO "+roleMark)
	} else if err != nil {
		return nil, err
	}
	results, err := c.queryEach(ctx, described.oid, kindQuery, leavesQuery, loggedColumnsQuery)
	if err != nil {
		return nil, err
	}
	kinds, leaves, columns := results[0], results[1], results[2]
	r := &loggedRelation{relation: described, columns: map[string]loggedColumn{}}
	if len(kinds) == 0 || kinds[0][0] != "r" && kinds[0][0] != "p" {
		return nil, errors.New("only a table has changes in the log; capture the tables that this one draws on, or read it once with the jdbc connector")
	} else if r.partitioned = kinds[0][0] == "p"; kinds[0][1] == "t" {
		return nil, errors.New("other tables inherit from it, and the log has their rows apart; capture each of those, and join them with UNION ALL")
	}
	for _, row := range leaves {
		if r.leaves = append(r.leaves, leaf{row[0], row[1], row[3] == "t", row[3] == "t" || row[4] == "t"}); row[2] != "t" {
			return nil, c.lacks(ctx, "the table's changes are not logged", "ALTER TABLE "+row[0]+" SET LOGGED")
		}
	}
	for _, row := range columns {
		oid, _ := strconv.ParseUint(row[1], 10, 32)
		modifier, _ := strconv.ParseInt(row[2], 10, 32)
		r.columns[quote(row[0])] = loggedColumn{pgoutput.Column{Name: row[0], Type: uint32(oid), Modifier: int32(modifier)}, row[3], row[4] == "t"}
		if row[5] == "t" {
			r.identity = append(r.identity, row[0])
		}
	}
	return r, nil
}

// queryEach runs some statements that take the same value.
func (c *conn) queryEach(ctx context.Context, value string, statements ...string) (results [][][]string, err error) {
	results = make([][][]string, len(statements))
	for i := 0; i < len(statements) && err == nil; i++ {
		results[i], err = c.query(ctx, statements[i], value)
	}
	return results, err
}

func (r *relation) bareName() string { return unquote(strings.TrimPrefix(r.name, r.schema+".")) }

func unquote(name string) string {
	if len(name) < 2 || name[0] != '"' {
		return name
	}
	return strings.ReplaceAll(name[1:len(name)-1], `""`, `"`)
}

// infer returns the table's columns and key. Those of an earlier run stay for as long as the table has them, so that an
// added column changes no job. They also serve while the server cannot tell, since a job that has a checkpoint waits for it.
func (t *capturedTable) infer() (connectors.Inference, error) {
	config, err := t.server.config()
	if err != nil {
		return connectors.Inference{}, err
	}
	cache, key := t.InferenceCache, digest("postgres-cdc", config.Host, fmt.Sprint(config.Port), config.Database, t.name)
	if cache == nil {
		cache = new(connectors.InferenceCache)
	}
	found, kept := cache.Kept(key)
	if !kept {
		found, err = t.askCatalog()
	}
	earlier, recalled := cache.Recalled[key]
	stillThere := func(f column.Field) bool {
		return slices.ContainsFunc(found.Columns, func(now column.Field) bool { return now.Name == f.Name && now.Type.Equal(f.Type) })
	}
	if err == nil {
		cache.Keep(key, found)
	} else if !recalled {
		return found, err
	}
	if recalled && (err != nil || slices.Equal(earlier.PrimaryKey, found.PrimaryKey) && xslices.Every(earlier.Columns, stillThere)) {
		found = earlier
	}
	cache.Note(key, found)
	return found, nil
}

func (t *capturedTable) askCatalog() (found connectors.Inference, err error) {
	c, err := t.server.connect(t.Context)
	if err != nil {
		return found, err
	}
	defer c.close()
	r, err := c.describeLogged(t.Context, t.name)
	if err != nil {
		return found, err
	}
	for _, a := range r.attributes {
		if logged, ok := r.columns[a.name]; ok {
			found.Columns = append(found.Columns, column.Field{Name: logged.Name, Type: inferredType(a.pgType, a.modifier)})
		} else if len(t.declared.Columns) == 0 {
			t.Notify(fmt.Sprintf("%s: column %s is left out, since it is generated and so not in the log", t.label, printable(a.name)))
		}
	}
	found.PrimaryKey = r.identity
	return found, nil
}

// inferredType returns the type of a column that is not declared.
func inferredType(t pgType, modifier int) column.Type {
	const maxPrecision, microseconds, header = 38, 6, 4
	switch kind := t.kind(); {
	case t.element != nil && t.element.oid != oidBox:
		return column.ArrayOf(inferredType(*t.element, modifier))
	case kind == column.Decimal && modifier < 0:
		return plainDecimal
	case kind == column.Decimal:
		if precision, scale := (modifier-header)>>16, (modifier-header)&0xffff; scale <= precision && precision <= maxPrecision {
			return column.DecimalOf(precision, scale)
		}
		return column.String.Type()
	case (kind == column.Time || kind.IsTimestamp()) && modifier < 0:
		return column.Type{Kind: kind, Precision: microseconds}
	case kind == column.Time || kind.IsTimestamp():
		return column.Type{Kind: kind, Precision: modifier}
	default:
		return kind.Type()
	}
}

// selectedTable is how one source reads its table, as the catalog stands.
type selectedTable struct {
	*loggedRelation
	pgoutput.Table
	// published is empty unless the publication has the table, and changes if it has not had it all the time.
	published string
	// unreadable is set if the user may not select a column that is read.
	unreadable bool
	// definition changes whenever rows may have changed without a trace in the log, as after ALTER COLUMN … TYPE.
	definition string
}

// selectTable checks the source's columns and key against the catalog.
func (s *captureSource) selectTable(ctx context.Context, c *conn) (*selectedTable, error) {
	r, err := c.describeLogged(ctx, s.name)
	if err != nil {
		return nil, err
	}
	oid, _ := strconv.ParseUint(r.oid, 10, 32)
	t := &selectedTable{loggedRelation: r, Table: pgoutput.Table{OID: uint32(oid), Key: r.identity}}
	key := xslices.Pick(s.info.Columns, s.info.Log.Key)
	if !slices.EqualFunc(key, r.identity, func(f column.Field, name string) bool { return strings.EqualFold(f.Name, name) }) {
		return nil, errors.New("the table's primary key or replica identity has changed; run the query again, with --on-change replay if it has a checkpoint")
	}
	for _, f := range s.declared.Columns { // so that a wrong declaration fails whatever the query reads
		if _, err := r.columnFor(f); err != nil {
			return nil, err
		}
	}
	parts := []string{r.oid, s.signature(), fmt.Sprint(r.identity)}
	for _, i := range s.wanted {
		logged, err := s.columnAt(i, r)
		if err != nil {
			return nil, err
		}
		t.Columns, t.unreadable = append(t.Columns, logged.Column), t.unreadable || !logged.readable
		parts = append(parts, fmt.Sprint(logged.version, " ", logged.Type, " ", logged.Modifier))
	}
	if r.partitioned { // the log is silent on a partition that is attached, detached or truncated
		parts = append(parts, xslices.Map(r.leaves, func(l leaf) string { return l.file })...)
	}
	t.published, err = c.published(ctx, s.publication, t)
	t.definition = digest(append(parts, t.published)...)
	return t, err
}

func (s *captureSource) columnAt(i int, r *loggedRelation) (loggedColumn, error) {
	made := loggedColumn{readable: true}
	switch s.metadata[i] {
	case commitTimeKey:
		made.CommitTime = true
	case tableKey:
		made.Constant = r.bareName()
	case schemaKey:
		made.Constant = unquote(r.schema)
	case databaseKey:
		made.Constant = s.group.database
	default:
		return r.columnFor(s.info.Columns[i])
	}
	return made, nil
}

func (r *loggedRelation) columnFor(f column.Field) (loggedColumn, error) {
	a, err := r.find(f)
	if err != nil {
		return loggedColumn{}, err
	}
	logged, ok := r.columns[a.name]
	if !ok {
		return logged, fmt.Errorf("column %s is generated, and so not in the log; compute it in the query", printable(a.name))
	} else if _, ok := castFor(a.pgType, f.Type); !ok || f.Type.Kind == column.Array && a.element.oid == oidBox {
		return logged, typeMismatch(f, a)
	}
	return logged, nil
}

func digest(parts ...string) string {
	return fmt.Sprintf("%016x", xxh3.HashString(strings.Join(parts, "\x00")))
}
