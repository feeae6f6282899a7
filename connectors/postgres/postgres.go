// Package postgres reads and writes PostgreSQL tables, under the options of Flink's jdbc connector.
// The files capture*.go follow a table's changes, under those of Flink CDC's postgres-cdc.
package postgres

import (
	"errors"
	"fmt"
	"math"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/connectors/outage"
	"github.com/streamsql/streamsql/connectors/postgres/pgoutput"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

var (
	address = option.New(option.Spec{
		Name: "url", Required: true, Secret: true, Doc: "The server and database. `postgresql://…` is accepted too.",
	}, "a URL such as jdbc:postgresql://host:5432/database", parseURL)
	tableName = option.Text(option.Spec{Name: "table-name", Required: true, Doc: "A table or view that exists, as `table` or `schema.table`."})
	username  = option.Text(option.Spec{Name: "username", Secret: true, Doc: "Replaces the user in the URL."})
	password  = option.Text(option.Spec{Name: "password", Secret: true, Doc: "Replaces the password in the URL. Write it as `${env:NAME}`."})
	driver    = option.Enum(option.Spec{Name: "driver", Doc: "Accepted for Flink's scripts, and not needed."}, "org.postgresql.Driver")

	connectTimeout = option.Duration(option.Spec{
		Name: "connection.max-retry-timeout", Default: "5s", Doc: "How long one attempt to connect may take.",
	})
	maxRetries = option.Int(option.Spec{
		Name: "sink.max-retries", Doc: "How many times to retry a batch during an outage. The default is to retry until it succeeds.",
	}, 0, math.MaxInt32)
)

// Connector declares the jdbc connector.
func Connector() connectors.Connector {
	return connectors.Connector{Name: "jdbc", New: newTable, Options: append([]option.Spec{
		address.Spec, tableName.Spec, username.Spec, password.Spec, driver.Spec,
		connectTimeout.Spec, maxRetries.Spec, lookupRetries.Spec, cacheKind.Spec,
	}, cacheOptions...), Tuning: []string{
		"sink.buffer-flush.max-rows", "sink.buffer-flush.interval", "sink.parallelism", "scan.fetch-size", "scan.auto-commit",
	}, Identity: connectors.Identity{address.Name: connectors.URL, tableName.Name: connectors.Verbatim}, Sink: connectors.Keyed}
}

// table is a declared table. Nothing is asked of the server until a query starts.
type table struct {
	connectors.Env
	server      server
	name, label string
	columns     []column.Field
	key         []int
	attempts    uint                         // of a batch
	roundings   map[string]pgoutput.Rounding // by column

	lookup         engine.LookupPolicy
	lookupAttempts uint
}

func newTable(req connectors.Request) (connectors.Table, error) {
	v, err := option.Bind(req.Owner, Connector().Options, req.Options)
	if err != nil {
		return connectors.Table{}, err
	}
	if connectTimeout.Of(v) <= 0 {
		return connectors.Table{}, connectTimeout.Errorf(v, "must be longer than zero")
	}
	lookup, unused, err := lookupOf(v, req.Zone)
	if err != nil {
		return connectors.Table{}, err
	}
	t := &table{
		Env: req.Env, name: tableName.Of(v), label: "postgres", columns: req.Columns, key: req.PrimaryKey, lookup: lookup,
		server:   server{url: address.Of(v), user: username.Of(v), password: password.Of(v), timeout: connectTimeout.Of(v)},
		attempts: outage.Attempts(maxRetries, v), lookupAttempts: outage.Attempts(lookupRetries, v),
	}
	if !tableName.Given(v).Secret {
		t.label += " " + printable(t.name)
	}
	t.lookup.Open, t.roundings = t.openFinder, map[string]pgoutput.Rounding{}
	for _, f := range t.columns {
		t.roundings[f.Name] = roundingOf(f, false, t.label, t.Notify)
	}
	return connectors.Table{Reader: t.reader, Writer: t.writer, Unused: unused}, nil
}

func (t *table) reader() (engine.Table, error) {
	if len(t.columns) == 0 {
		return nil, errors.New("a jdbc table needs its columns declared")
	}
	return t, nil
}

func (t *table) writer() (connectors.Writer, error) {
	return connectors.Writer{Label: t.label, TakesRemovals: len(t.key) > 0, Remedy: "declare the table's PRIMARY KEY", Open: t.openSink}, nil
}

func (t *table) Describe() engine.TableInfo {
	return engine.TableInfo{Label: t.label, Columns: t.columns, Finite: true, Lookup: &t.lookup}
}

func (t *table) Locate(position int64) (place, text string) {
	return fmt.Sprintf("%s:%d", t.label, position+1), ""
}

func (t *table) retryPolicy(attempts uint) outage.Policy {
	return outage.Policy{Label: t.label, Notify: t.Notify, Attempts: attempts}
}

func (t *table) withLabel(err error) error { return labelled(t.label, err) }
