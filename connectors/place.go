package connectors

import (
	"cmp"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors/option"
)

// Place is what a checkpoint knows a table by. It has no password and no option that only
// tunes, but may have values from the environment, so only a digest of it may be kept.
type Place struct {
	// Connector is its name in CREATE TABLE, if it has one.
	Connector string
	// Where spells the options that say where the rows are, and Extent those that say which rows are made.
	Where, Extent []string
	// Path is that among them of a file or folder, if there is one.
	Path string
	Sink SinkKind
}

// Identity lists, by name, the options that identify a connector's tables. Stored checkpoints depend on it.
type Identity map[string]Role

// Role says how an option identifies a table, and so which of its spellings mean the same.
type Role uint8

// The roles.
const (
	Verbatim Role = iota + 1
	FilePath      // "./a" and "a" are the same
	URL           // only its host and path count
	NameList      // in any order
	Extent        // says which rows a generator makes, and not where they are
)

// SinkKind says what a sink still has, after a restart, of what was written to it.
type SinkKind uint8

// The kinds of sink.
const (
	Appending SinkKind = iota // each change
	Volatile                  // nothing
	Staging                   // each change up to the last checkpoint
	Keyed                     // the last row of each key, if its Writer takes removals; otherwise it is Appending
)

func (c Connector) place(options []option.Given) Place {
	p := Place{Connector: cmp.Or(c.Name, c.Function), Sink: c.Sink}
	if len(c.Declared) > 0 {
		p.Connector = c.Declared[0].Value
	}
	for _, given := range options {
		i := slices.IndexFunc(c.Options, func(spec option.Spec) bool { return spec.IsCalled(given.Name) })
		if i < 0 {
			continue
		}
		switch name, value := c.Options[i].Name, given.Value; c.Identity[name] {
		case Verbatim:
			p.Where = append(p.Where, name+"="+value)
		case FilePath:
			if scheme, _, remote := strings.Cut(value, "://"); remote && scheme != "file" {
				p.Where = append(p.Where, name+"="+withoutSignature(value))
			} else {
				p.Path = filepath.Clean(value)
				p.Where = append(p.Where, name+"="+p.Path)
			}
		case URL:
			p.Where = append(p.Where, name+"="+withoutCredentials(value))
		case NameList:
			items := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(",; ", r) })
			p.Where = append(p.Where, name+"="+strings.Join(slices.Sorted(slices.Values(items)), ","))
		case Extent:
			p.Extent = append(p.Extent, given.Name+"="+value)
		}
	}
	slices.Sort(p.Where)
	slices.Sort(p.Extent)
	return p
}

// withoutSignature returns a file's URL without what a renewed link would change. Any other query may say which file it is.
func withoutSignature(address string) string {
	u, err := url.Parse(address)
	if err != nil || !strings.HasPrefix(u.Scheme, "http") {
		return strings.TrimSuffix(address, "/")
	}
	for name := range u.Query() {
		if name = strings.ToLower(name); name == "sig" || strings.HasSuffix(name, "signature") {
			u.RawQuery = ""
		}
	}
	u.User = nil
	return u.String()
}

func withoutCredentials(address string) string {
	u, err := url.Parse(strings.TrimPrefix(address, "jdbc:"))
	if err != nil {
		return ""
	}
	return u.Host + u.Path
}
