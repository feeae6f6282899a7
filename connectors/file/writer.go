package file

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/records"
	"github.com/streamsql/streamsql/engine"
)

// writer takes the set of single files that are being written, by path.
func (t *table) writer(written *sync.Map) (connectors.Writer, error) {
	if strings.ContainsAny(t.at.written, "*?") {
		return connectors.Writer{}, t.at.errorf("a glob cannot be written to; name one file or folder")
	}
	if err := records.CheckName(t.at.path); err != nil {
		return connectors.Writer{}, t.at.errorf("%w", err)
	}
	if t.guessed {
		return connectors.Writer{}, t.at.errorf("the name does not tell which format to write; give one, as in %s", records.Example(t.req, "format", "csv"))
	}
	encoding, err := t.codec.Encoding()
	if err != nil {
		return connectors.Writer{}, err
	}
	if encoding, err = records.Compressed(encoding, t.at.path); err != nil {
		return connectors.Writer{}, t.at.errorf("%w", err)
	}
	open := func(w connectors.Write) (engine.Sink, error) { return t.open(encoding, w, written) }
	return connectors.Writer{Label: t.at.shown, TakesRemovals: t.codec.Format.Updating, Open: open}, nil
}

func (t *table) open(encoding format.Encoding, w connectors.Write, written *sync.Map) (engine.Sink, error) {
	values := t.codec.Values
	s := &sink{at: t.at, encoding: encoding, endless: w.Endless, replace: w.Overwrite || overwrite.Of(values)}
	info, err := os.Stat(t.at.path)
	exists := err == nil
	partitioned := len(t.req.PartitionedBy) > 0
	switch {
	case exists && info.IsDir(), !exists && (partitioned || filepath.Ext(t.at.path) == "" || strings.HasSuffix(t.at.written, "/")):
		s.rolling = &rolling{size: rollSize.Of(values), age: rollAge.Of(values), extension: ".json"}
		if usual := t.codec.Format.Extensions; len(usual) > 0 {
			s.rolling.extension = usual[0]
		}
		s.rolling.extension += strings.TrimPrefix(t.at.path, records.Uncompressed(t.at.path))
		if partitioned {
			return newPartitionedSink(s, t.req)
		}
		err = s.openFolder()
	case partitioned:
		err = t.at.errorf("is a file, but a table that is PARTITIONED BY needs a folder")
	case rollSize.In(values) || rollAge.In(values):
		err = t.at.errorf("one file cannot roll; name a folder, with no extension")
	case exists && !info.Mode().IsRegular():
		err = t.at.errorf("is neither a file nor a folder; to print a result, run its SELECT")
	case exists && !s.replace:
		err = t.at.errorf("already exists; choose another name, or replace it with %s", records.Example(t.req, overwrite.Name, "true"))
	default:
		err = s.openFile(written)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (s *sink) openFile(written *sync.Map) (err error) {
	if resolved, err := filepath.EvalSymlinks(s.at.path); err == nil {
		s.at.path = resolved // what is replaced is the file, not the link to it
	}
	s.folder = filepath.Dir(s.at.path)
	if err := os.MkdirAll(s.folder, 0o777); err != nil {
		return s.at.failed("write", err)
	}
	if _, taken := written.LoadOrStore(s.at.path, true); taken {
		return s.at.errorf("another INSERT or COPY is writing this file; join the two with UNION ALL, or write to a folder")
	}
	s.release = func() { written.Delete(s.at.path) }
	if s.current, err = newDraft(s.at, s.encoding.Header); err != nil {
		s.release()
	}
	return err
}

var errEndlessOverwrite = errors.New("an endless query cannot overwrite a folder; add to it, or choose a new one")

func (s *sink) openFolder() (err error) {
	s.folder = s.at.path
	if s.replace && s.endless {
		return s.at.errorf("%w", errEndlessOverwrite)
	}
	if err := os.MkdirAll(s.folder, 0o777); err != nil {
		return s.at.failed("write", err)
	}
	if !s.replace {
		return nil
	}
	if s.stale, err = s.at.list(); err != nil {
		return err
	}
	for _, old := range s.stale {
		if filepath.Dir(old.path) != s.folder || !strings.HasPrefix(filepath.Base(old.path), partPrefix) {
			return s.at.errorf("will not be overwritten, since %s is not one of its parts; move that away, or choose another folder", old.shown)
		}
	}
	return nil
}
