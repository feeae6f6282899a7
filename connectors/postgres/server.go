package postgres

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// server is how to reach a database. Any part of it may be a credential.
type server struct {
	url, user, password string
	timeout             time.Duration
	// settings replace those of the URL.
	settings map[string]string
}

// parseURL returns a URL as libpq spells it.
func parseURL(text string) (string, bool) {
	text, jdbc := strings.CutPrefix(text, "jdbc:")
	_, query, _ := strings.Cut(text, "?")
	if given, _ := url.ParseQuery(query); jdbc && given.Get("ssl") == "true" && !given.Has("sslmode") {
		text = withParameter(text, "sslmode", "verify-full") // to libpq, ssl=true checks no certificate
	}
	return text, strings.HasPrefix(text, "postgresql://") || strings.HasPrefix(text, "postgres://")
}

func withParameter(address, name, value string) string {
	separator := "?"
	if strings.Contains(address, "?") {
		separator = "&"
	}
	return address + separator + name + "=" + strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
}

func (s server) config() (*pgconn.Config, error) {
	if s.user != "" {
		s.url = withParameter(s.url, "user", s.user) // before parsing, which looks the user up in .pgpass
	}
	config, err := pgconn.ParseConfig(s.url)
	if file, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot read a file that the url names: %w", file.Err)
	} else if err != nil { // whose text quotes the URL
		return nil, errors.New("the url is malformed; check its port and parameters, and percent-encode any of @ : / ? & % in a password")
	}
	if s.password != "" {
		config.Password = s.password
	}
	config.ConnectTimeout = s.timeout
	translate(config.RuntimeParams)
	maps.Copy(config.RuntimeParams, s.settings)
	return config, nil
}

// translate turns the JDBC driver's parameters into the server's, which refuses any that it does not know.
func translate(parameters map[string]string) {
	for jdbc, own := range map[string]string{"currentSchema": "search_path", "ApplicationName": "application_name"} {
		if value, ok := parameters[jdbc]; ok {
			parameters[own] = value
			delete(parameters, jdbc)
		}
	}
	for name, alwaysSo := range map[string]string{"stringtype": "unspecified", "reWriteBatchedInserts": "true", "tcpKeepAlive": "true"} {
		if parameters[name] == alwaysSo {
			delete(parameters, name)
		}
	}
	if parameters["application_name"] == "" {
		parameters["application_name"] = "streamsql"
	}
	parameters["client_encoding"] = "UTF8"
}

// conn is a connection whose errors are fit to show, and are outage.Transient if they may pass.
type conn struct{ pg *pgconn.PgConn }

func (s server) connect(ctx context.Context) (*conn, error) {
	config, err := s.config()
	if err != nil {
		return nil, err
	}
	pg, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, explainConnect(err)
	}
	return &conn{pg}, nil
}

// exec runs statements that have no values.
func (c *conn) exec(ctx context.Context, sql string) error {
	return explain(c.pg.Exec(ctx, sql).Close())
}

// query runs a statement, and returns its rows as text, with NULL empty.
func (c *conn) query(ctx context.Context, sql string, values ...string) ([][]string, error) {
	result := c.pg.ExecParams(ctx, sql, bound(values), nil, nil, nil)
	var rows [][]string
	for result.NextRow() {
		var row []string
		for _, value := range result.Values() {
			row = append(row, string(value))
		}
		rows = append(rows, row)
	}
	_, err := result.Close()
	return rows, explain(err)
}

func bound(values []string) [][]byte {
	parameters := make([][]byte, len(values))
	for i, value := range values {
		parameters[i] = []byte(value)
	}
	return parameters
}

// close ends any transaction without committing it. c may be nil.
func (c *conn) close() {
	if c != nil {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = c.pg.Close(ctx) // all that matters has been answered
	}
}
