package file

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/file/pipe"
	"github.com/streamsql/streamsql/connectors/file/spool"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/connectors/records"
	"github.com/streamsql/streamsql/connectors/store"
	"github.com/streamsql/streamsql/engine"
)

var stdinLocation = store.Location{Abs: "/dev/stdin", Written: "stdin", Shown: "stdin"}

func stdinOptions() []option.Spec {
	return []option.Spec{records.FormatOption("Inferred unless given.").Spec}
}

func newStdin(req connectors.Request, p *pipes) (connectors.Table, error) {
	codec, err := records.Bind(req, stdinOptions(), "")
	return connectors.Table{Reader: func() (engine.Table, error) { return stdinTable(req, codec, p) }}, err
}

func stdinTable(req connectors.Request, codec *records.Codec, p *pipes) (engine.Table, error) {
	stdin := req.Stdin
	if stdin == nil {
		return nil, errors.New("standard input holds the script, so it cannot be read as a table; give the script with -f or -e, or open the shell with: … | streamsql -i")
	} else if kept, ok := stdin.(*spool.Spool); ok {
		return keptStdinTable(req, codec, kept)
	} else if other, ok := stdin.(*otherStdin); ok {
		p = &other.pipes
	}
	if f, ok := stdin.(*os.File); ok {
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
			return heldStdinTable(codec, func() ([]*store.Input, error) { return redirected(f) })
		}
	}
	return p.table(req.Context, stdinLocation, codec, func() (io.ReadCloser, error) { return pipe.Borrow(stdin), nil })
}

// OtherStdin returns the standard input of another process, which shares no sampled bytes with any other.
func OtherStdin(r io.Reader) io.Reader { return &otherStdin{Reader: r} }

type otherStdin struct {
	io.Reader
	pipes pipes
}

// redirected returns the part of a file that has not been read yet. Reading it does not use it up.
func redirected(f *os.File) ([]*store.Input, error) {
	info, statErr := f.Stat()
	offset, seekErr := f.Seek(0, io.SeekCurrent)
	if statErr != nil || seekErr != nil {
		return nil, stdinLocation.Failed("read", cmp.Or(statErr, seekErr))
	}
	return heldStdin(info, io.NewSectionReader(f, offset, max(0, info.Size()-offset))), nil
}

// heldStdin lists standard input as one file that is open already.
func heldStdin(info fs.FileInfo, content *io.SectionReader) []*store.Input {
	in := store.NewInput(stdinLocation, info)
	in.Size, in.Held = content.Size(), content
	return []*store.Input{in}
}

func heldStdinTable(codec *records.Codec, list lister) (engine.Table, error) {
	s, err := (&table{codec: codec}).infer(sampleOf(stdinLocation, list), nil)
	return &finiteTable{s, stdinLocation, list, list}, err
}
