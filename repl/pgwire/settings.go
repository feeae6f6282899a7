package pgwire

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/repl/pgwire/pgtypes"
	"github.com/streamsql/streamsql/repl/runtime/guest"
	"github.com/streamsql/streamsql/repl/setting"
)

// parameter is one of the settings that PostgreSQL's clients expect of a connection. None of them reaches beyond it.
type parameter struct {
	name, initial string
	// check returns a value as it is kept, or false. It is nil if the value is fixed.
	check func(value string) (string, bool)
	// reported is set if the client is told of each change.
	reported bool
}

func anything(value string) (string, bool) { return value, len(value) <= 1<<10 }

// only returns a check that takes some words alone, in any case and with any punctuation between them, and keeps one value for all.
func only(kept string, words ...string) func(string) (string, bool) {
	return func(value string) (string, bool) {
		given := strings.FieldsFunc(strings.ToLower(value), func(r rune) bool { return strings.ContainsRune(",' ", r) })
		return kept, len(given) > 0 && !slices.ContainsFunc(given, func(word string) bool { return !slices.Contains(words, word) })
	}
}

func isolationLevel(value string) (string, bool) {
	return strings.ToLower(value), slices.Contains(isolationLevels, strings.ToLower(value))
}

var parameters = []parameter{
	{"server_version", "14.0 (streamsql)", nil, true}, // later versions of psql and the drivers then ask only for what the catalog has
	{"server_version_num", "140000", nil, false},
	{"server_encoding", "UTF8", nil, true},
	{"integer_datetimes", "on", nil, true},
	{"is_superuser", "off", nil, true},
	{"max_index_keys", "32", nil, false},
	{"max_identifier_length", "63", nil, false},
	{"client_encoding", "UTF8", only("UTF8", "utf8", "utf-8", "unicode", "sql_ascii"), true},
	{"DateStyle", "ISO, MDY", only("ISO, MDY", "iso", "mdy", "dmy", "ymd"), true},
	{"IntervalStyle", "postgres", only("postgres", "postgres"), true},
	{"standard_conforming_strings", "on", only("on", "on", "true"), true},
	{"bytea_output", "hex", only("hex", "hex"), false},
	{"TimeZone", "", func(value string) (string, bool) { return value, zoneName(value) != "" }, true},
	{"statement_timeout", "0", func(value string) (string, bool) { return value, parseTimeout(value) >= 0 }, false},
	{"transaction_isolation", isolationLevels[0], isolationLevel, false},
	{"default_transaction_isolation", isolationLevels[0], isolationLevel, false},
	{"application_name", "", anything, true},
	// These have nothing to act on.
	{"search_path", `"$user", public`, anything, false},
	{"extra_float_digits", "1", anything, false},
	{"client_min_messages", "notice", anything, false},
	{"transaction_read_only", "off", anything, false}, // or a driver that looks for a primary would pass us by
	{"default_transaction_read_only", "off", anything, false},
	{"lock_timeout", "0", anything, false},
	{"idle_in_transaction_session_timeout", "0", anything, false},
	{"jit", "off", anything, false},
}

func findParameter(name string) (parameter, error) {
	if i := slices.IndexFunc(parameters, func(p parameter) bool { return strings.EqualFold(p.name, name) }); i >= 0 {
		return parameters[i], nil
	} else if _, ours := setting.Find(name); ours || slices.Contains([]string{"jobs", "alerts", "functions", "create"}, name) {
		return parameter{}, guest.Denied("SHOW or SET %s", name)
	}
	return parameter{}, errorf(undefinedObject, "there is no setting %q for a connection; SHOW ALL lists them", name)
}

// spelling returns a setting's name as PostgreSQL writes it.
func spelling(name string) string {
	p, _ := findParameter(name)
	return cmp.Or(p.name, name)
}

// zoneName returns our name for a zone, or "". PostgreSQL reads GMT+1 as POSIX does: as an hour behind.
func zoneName(name string) string {
	if strings.HasPrefix(name, "GMT") || strings.HasPrefix(name, "UTC") {
		name = strings.NewReplacer("+", "-", "-", "+").Replace(name)
	} else if strings.EqualFold(name, "utc") {
		name = "UTC"
	}
	if _, err := text.LoadZone(name); err != nil || name == "Local" {
		return ""
	}
	return name
}

// parseTimeout reads milliseconds, or a length with its unit. It returns a negative one for anything else.
func parseTimeout(value string) time.Duration {
	if _, err := strconv.Atoi(value); err == nil {
		value += "ms"
	}
	if d, ok := text.ParseDuration(value); ok {
		return d
	}
	return -1
}

// initSettings takes those of a startup message. It passes over what it does not know, as drivers send much that would change nothing here.
func (c *conn) initSettings(given map[string]string) error {
	initial := map[string]string{}
	for _, p := range parameters {
		initial[strings.ToLower(p.name)] = p.initial
	}
	initial["timezone"] = setting.TimeZone.Of(c.server.config.Settings.Values).String()
	if ours := initial["timezone"]; zoneName(ours) != "" {
		initial["timezone"] = zoneName(ours) // the same change of sign, the other way
	}
	for word := range strings.FieldsSeq(given["options"]) { // -c name=value or --name=value
		if name, value, ok := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(word, "-c"), "--"), "="); ok {
			given[name] = value
		}
	}
	for name, value := range given {
		if p, err := findParameter(name); err == nil {
			if initial[strings.ToLower(name)], err = p.checked(value); err != nil {
				return err
			}
		}
	}
	c.defaults = initial
	c.adopt(initial)
	return nil
}

func (p parameter) checked(value string) (string, error) {
	if p.check == nil {
		return "", errorf(invalidParameterValue, "%s cannot be changed", p.name)
	} else if kept, ok := p.check(value); ok {
		return pgtypes.ValidText(kept), nil
	}
	return "", errorf(invalidParameterValue, "%s cannot be %s here", p.name, text.Quote(value))
}

// adopt puts some settings in force, and keeps the map, which must not change.
func (c *conn) adopt(settings map[string]string) {
	for _, p := range parameters {
		name := strings.ToLower(p.name)
		if old, had := c.settings[name]; p.reported && (!had || old != settings[name]) {
			c.send(&pgproto3.ParameterStatus{Name: p.name, Value: settings[name]})
		}
	}
	if zone := settings["timezone"]; zone != c.settings["timezone"] {
		ours, _ := c.server.config.Settings.With(option.Given{Name: setting.TimeZone.Name, Value: cmp.Or(zoneName(zone), zone)}) // it was checked
		c.zone = setting.TimeZone.Of(ours.Values)
		c.session.Configure(ours)
	}
	limit := c.server.config.Limits.Time
	c.session.Limits.Time = min(limit, cmp.Or(parseTimeout(settings["statement_timeout"]), limit))
	c.repeatable = c.open && slices.Index(isolationLevels, settings["transaction_isolation"]) > 1
	c.settings = settings
}

// set changes a setting, if local only until the transaction ends.
func (c *conn) set(name, value string, local bool) error {
	p, err := findParameter(name)
	if err != nil {
		return err
	} else if value, err = p.checked(value); err != nil || local && !c.open {
		return err
	}
	settings := maps.Clone(c.settings)
	if settings[name] = value; c.open && !local {
		c.onCommit = maps.Clone(c.onCommit)
		c.onCommit[name] = value
	}
	c.adopt(settings)
	return nil
}

func (c *conn) resetAll() error {
	if c.adopt(c.defaults); c.open {
		c.onCommit = c.defaults
	}
	return nil
}

func (c *conn) show(p *portal) error {
	if _, err := findParameter(p.name); err != nil {
		return err
	}
	value := column.VectorOf(column.String.Type(), c.settings[p.name])
	return c.rowWriter(p.formats)(&column.Chunk{Len: 1, Columns: []*column.Vector{value}}, 0)
}

// settingName reads a name, which may have dots or hyphens, and returns it in lower case.
func (w *words) settingName() string {
	switch {
	case w.accept("time zone"):
		return "timezone"
	case w.accept("transaction isolation level"):
		return "transaction_isolation"
	case w.accept("names"):
		return "client_encoding"
	case w.accept("schema"):
		return "search_path"
	}
	name := w.next()
	for next := w.here().Text(); next == "." || next == "-"; next = w.here().Text() {
		name += w.next() + w.next()
	}
	if _, err := findParameter(strings.ToLower(name)); errors.Is(err, guest.ErrDenied) {
		w.fail(insufficientPrivilege, "%w", err)
	}
	return strings.ToLower(name)
}

func (w *words) set() *command {
	var name string
	var values []string
	local := false
	if w.accept("session characteristics as transaction") {
		name, values = "default_transaction_isolation", []string{w.isolation()}
	} else if local = w.accept("transaction"); local {
		name, values = "transaction_isolation", []string{w.isolation()}
	} else {
		local = !w.accept("session") && w.accept("local")
		name = w.settingName()
		for w.accept("to", "="); len(w.spans) > 0 && !w.accept("default", "local"); w.accept(",") {
			if w.accept("-") {
				values = append(values, "-"+w.next())
			} else {
				values = append(values, w.next())
			}
		}
	}
	return simply("SET", func(c *conn) error {
		switch value := strings.Join(values, ", "); {
		case values == nil:
			return c.set(name, c.defaults[name], local)
		case value == "" && strings.HasSuffix(name, "_isolation"): // only READ ONLY or the like
			return nil
		default:
			return c.set(name, value, local)
		}
	})
}

func (w *words) reset() *command {
	if w.accept("all") {
		return simply("RESET", (*conn).resetAll)
	}
	name := w.settingName()
	return simply("RESET", func(c *conn) error { return c.set(name, c.defaults[name], false) })
}
