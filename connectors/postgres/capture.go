package postgres

import (
	"cmp"
	"fmt"
	"math"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/connectors/postgres/pgoutput"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/xslices"
)

var (
	captureAddress = option.New(option.Spec{
		Name: "url", Secret: true, Doc: "The server and database, in place of `hostname`, `port` and `database-name`.",
	}, "a URL such as postgresql://host:5432/database", parseURL)
	capturedName = option.Text(option.Spec{Name: "table-name", Required: true, Doc: "One table, as `table` or `schema.table`."})
	hostname     = option.Text(option.Spec{Name: "hostname", Doc: "The server."})
	port         = option.Int(option.Spec{Name: "port", Default: "5432", Doc: "Its port."}, 1, math.MaxUint16)
	databaseName = option.Text(option.Spec{Name: "database-name", Doc: "The database."})
	schemaName   = option.Text(option.Spec{Name: "schema-name", Doc: "The table's schema."})
	sslMode      = option.Enum(option.Spec{Name: "debezium.database.sslmode", Doc: "Replaces `sslmode` in the URL."},
		"disable", "allow", "prefer", "require", "verify-ca", "verify-full")
	captureTimeout = option.Duration(option.Spec{Name: "connect.timeout", Default: "5s", Doc: "How long one attempt to connect may take."})

	slotName = option.New(option.Spec{
		Name: "slot.name", Aliases: []string{"slot"}, Doc: "The [slot](#the-slot) of a job that has a checkpoint. By default, a name is generated.",
	}, "up to 63 lower-case letters, digits and underscores", func(name string) (string, bool) {
		valid, _ := regexp.MatchString(`^[a-z0-9_]{1,63}$`, name)
		return name, valid
	})
	publicationName = option.New(option.Spec{
		Name: "debezium.publication.name", Aliases: []string{"publication"}, Default: "streamsql", Doc: "The [publication](#the-publication) that has the table.",
	}, "a name of up to 63 bytes", func(name string) (string, bool) {
		return name, name != "" && len(name) <= 63 && name == printable(name)
	})
	autocreate = option.Enum(option.Spec{
		Name: "debezium.publication.autocreate.mode", Default: "filtered", Doc: "With `disabled`, the publication is never created or altered. The other modes add only this table to it.",
	}, "filtered", "all_tables", "disabled")
	startupMode = option.Enum(option.Spec{
		Name: "scan.startup.mode", Default: "initial", Doc: "With `latest-offset` a new job takes no snapshot, so the table has only the rows that are inserted or updated later.",
	}, "initial", "latest-offset")
	pluginName = option.Enum(option.Spec{Name: "decoding.plugin.name", Doc: "Not needed: `pgoutput` is always used."},
		"pgoutput", "decoderbufs", "wal2json")
	changelogMode = option.Enum(option.Spec{Name: "changelog-mode", Doc: "Not needed: both modes give the same, exact changes."}, "all", "upsert")
)

// The keys of METADATA columns.
const (
	commitTimeKey = "op_ts"
	tableKey      = "table_name"
	schemaKey     = "schema_name"
	databaseKey   = "database_name"
)

// Capture declares the postgres-cdc connector, under the options of Flink CDC's.
func Capture() connectors.Connector {
	return connectors.Connector{
		Name: "postgres-cdc", Function: "postgres_cdc", Positional: []string{captureAddress.Name, capturedName.Name}, New: newCapture, HasCatalog: true,
		Options: []option.Spec{
			captureAddress.Spec, capturedName.Spec, hostname.Spec, port.Spec, databaseName.Spec, schemaName.Spec, username.Spec, password.Spec, sslMode.Spec,
			captureTimeout.Spec, slotName.Spec, publicationName.Spec, autocreate.Spec, startupMode.Spec, pluginName.Spec, changelogMode.Spec,
		},
		Tuning: []string{
			"heartbeat.interval.ms", "connect.max-retries", "connection.pool.size", "chunk-meta.group.size", "scan.snapshot.fetch.size",
			"scan.lsn-commit.checkpoints-num-delay", "scan.incremental.close-idle-reader.enabled", "scan.incremental.snapshot.enabled",
			"scan.incremental.snapshot.chunk.size", "scan.incremental.snapshot.chunk.key-column", "scan.incremental.snapshot.backfill.skip",
			"scan.incremental.snapshot.unbounded-chunk-first.enabled", "scan.include-partitioned-tables.enabled",
		},
		Identity: connectors.Identity{
			captureAddress.Name: connectors.URL, capturedName.Name: connectors.Verbatim, hostname.Name: connectors.Verbatim,
			port.Name: connectors.Verbatim, databaseName.Name: connectors.Verbatim, schemaName.Name: connectors.Verbatim,
		},
		Metadata: []string{commitTimeKey, tableKey, schemaKey, databaseKey},
	}
}

// capturedTable is a table whose changes are read from the log.
type capturedTable struct {
	connectors.Env
	declared    connectors.Schema
	server      server
	name, label string
	slot        string
	publication string
	// publishes is set if the table may be added to the publication.
	publishes, fromLatest bool

	// info has the stored columns, then the metadata, then any of the key that were not declared, and last the notes.
	info engine.TableInfo
	// metadata has the key of each column that is not stored, by its index.
	metadata map[int]string
}

func newCapture(req connectors.Request) (connectors.Table, error) {
	v, err := option.Bind(req.Owner, Capture().Options, req.Options)
	if err != nil {
		return connectors.Table{}, err
	}
	t := capturedTable{
		Env: req.Env, declared: req.Schema, name: capturedName.Of(v), label: "postgres_cdc", slot: slotName.Of(v),
		publication: publicationName.Of(v), publishes: autocreate.Of(v) != "disabled", fromLatest: startupMode.Of(v) == "latest-offset",
	}
	if schemaName.In(v) {
		t.name = qualified(schemaName.Of(v), t.name)
	}
	if !capturedName.Given(v).Secret && !schemaName.Given(v).Secret {
		t.label += " " + printable(t.name)
	}
	t.server, err = capturedServer(req.Owner, v)
	return connectors.Table{Reader: t.reader}, err
}

// qualified joins two names, in double quotes if describe would otherwise part them elsewhere.
func qualified(schema, table string) string {
	if strings.Contains(schema, ".") || strings.Contains(schema+table, `"`) {
		return quote(schema) + "." + quote(table)
	}
	return schema + "." + table
}

func capturedServer(owner string, v option.Values) (server, error) {
	s := server{url: captureAddress.Of(v), user: username.Of(v), password: password.Of(v), timeout: captureTimeout.Of(v), settings: pgoutput.Settings()}
	for _, part := range []option.Spec{hostname.Spec, port.Spec, databaseName.Spec} {
		if captureAddress.In(v) && part.In(v) {
			return s, part.Errorf(v, "is part of the url; give one or the other")
		}
	}
	switch {
	case s.timeout <= 0:
		return s, captureTimeout.Errorf(v, "must be longer than zero")
	case captureAddress.In(v):
	case hostname.In(v) && databaseName.In(v):
		host := net.JoinHostPort(hostname.Of(v), strconv.FormatInt(port.Of(v), 10))
		s.url = (&url.URL{Scheme: "postgresql", Host: host, Path: "/" + databaseName.Of(v)}).String()
	default:
		return s, fmt.Errorf("%s needs the options %q and %q, or else %q", owner, hostname.Name, databaseName.Name, captureAddress.Name)
	}
	if sslMode.In(v) {
		s.url = withParameter(s.url, "sslmode", sslMode.Of(v))
	}
	s.settings["statement_timeout"], s.settings["idle_in_transaction_session_timeout"], s.settings["row_security"] = "0", "0", "off"
	return s, nil
}

// reader gives a copy of the table the columns and key that it has now.
func (t capturedTable) reader() (engine.Table, error) {
	if err := t.CheckOnline(t.label); err != nil {
		return nil, err
	}
	found, err := t.infer()
	if err != nil {
		return nil, t.withLabel(err)
	}
	t.info, t.metadata = engine.TableInfo{Label: t.label, Updating: true, Log: new(engine.ChangeLog)}, map[int]string{}
	if t.info.Columns = slices.Clone(t.declared.Columns); len(t.info.Columns) == 0 {
		t.info.Columns = slices.Clone(found.Columns)
	}
	for _, given := range t.declared.Types {
		at := indexOfName(t.info.Columns, given.Name)
		if at < 0 {
			return nil, fmt.Errorf("%s: types names %s, but the table has no such column", t.label, column.QuoteName(given.Name))
		}
		t.info.Columns[at].Type = given.Type
	}
	stored := len(t.info.Columns)
	for _, m := range t.declared.Metadata {
		f := column.Field{Name: m.Name, Type: column.String.Type()}
		if m.Key == commitTimeKey {
			f.Type = column.Type{Kind: column.TimestampLTZ, Precision: 6}
		}
		if m.Key == commitTimeKey && len(found.PrimaryKey)+len(t.declared.PrimaryKey) == 0 {
			return nil, fmt.Errorf("%s: %s needs a primary key, by which a delete can find the time of its row", t.label, commitTimeKey)
		}
		t.metadata[len(t.info.Columns)], t.info.Columns = m.Key, append(t.info.Columns, f)
	}
	for _, name := range found.PrimaryKey {
		at, own := indexOfName(t.info.Columns[:stored], name), found.Columns[indexOfName(found.Columns, name)]
		if at < 0 {
			at, t.info.Columns = len(t.info.Columns), append(t.info.Columns, own)
			t.info.Hidden++
		}
		t.info.Log.Key = append(t.info.Log.Key, at)
	}
	for _, f := range xslices.Pick(t.info.Columns, t.key()) {
		if own := indexOfName(found.Columns, f.Name); own >= 0 && rounds(f.Type, found.Columns[own].Type) {
			return nil, fmt.Errorf("%s: column %s is part of the key, and as %s two rows could have one key; declare it as %s",
				t.label, column.QuoteName(f.Name), f.Type, found.Columns[own].Type)
		}
	}
	t.info.Columns, t.info.Hidden = append(t.info.Columns, column.Field{Name: "_notes", Type: column.Bytes.Type()}), t.info.Hidden+1
	return &t, nil
}

// key returns the columns that identify a row: the database's primary key, or else the declared one.
func (t *capturedTable) key() []int {
	if len(t.info.Log.Key) > 0 {
		return t.info.Log.Key
	}
	return t.declared.PrimaryKey
}

// rounds reports whether a declared type holds a column's values less exactly than its own type does.
func rounds(declared, own column.Type) bool {
	switch kind := declared.Kind; {
	case kind == column.Time || kind.IsTimestamp():
		return declared.Precision < own.Precision
	case kind == column.Decimal:
		return declared.Scale < own.Scale
	case kind == column.Double:
		return own.Kind == column.BigInt || own.Kind == column.Decimal
	}
	return false
}

// indexOfName finds a field by its exact name, or else in any case.
func indexOfName(fields []column.Field, name string) int {
	exact := slices.IndexFunc(fields, func(f column.Field) bool { return f.Name == name })
	alike := slices.IndexFunc(fields, func(f column.Field) bool { return strings.EqualFold(f.Name, name) })
	return cmp.Or(exact+1, alike+1) - 1
}

func (t *capturedTable) Describe() engine.TableInfo { return t.info }

func (t *capturedTable) Open(columns []int) (engine.Source, error) {
	notes := len(t.info.Columns) - 1
	s := &captureSource{capturedTable: t, wanted: xslices.Filter(columns, func(i int) bool { return i != notes })}
	s.layout = pgoutput.Layout{
		Label: t.label, Fields: xslices.Pick(t.info.Columns, s.wanted), Notes: slices.Contains(columns, notes),
		Keyed: len(t.key()) > 0, Zone: t.Zone,
	}
	for _, i := range s.wanted {
		s.layout.Roundings = append(s.layout.Roundings, roundingOf(t.info.Columns[i], slices.Contains(t.key(), i), t.label, t.Notify))
	}
	s.decoders.New = s.layout.NewDecoder
	new(captureGroup).add(s)
	return s, nil
}

func (t *capturedTable) withLabel(err error) error { return labelled(t.label, err) }
