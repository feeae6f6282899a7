package file

import (
	"context"
	"io"
	"sync"

	"github.com/streamsql/streamsql/connectors/file/pipe"
	"github.com/streamsql/streamsql/connectors/records"
	"github.com/streamsql/streamsql/connectors/store"
	"github.com/streamsql/streamsql/connectors/stream"
	"github.com/streamsql/streamsql/engine"
)

// pipes knows which pipes are being read, since two readers would each get only some of the bytes.
type pipes struct {
	busy   sync.Map
	keeper stream.Keeper
}

func (p *pipes) table(ctx context.Context, at store.Location, codec *records.Codec, open func() (io.ReadCloser, error)) (engine.Table, error) {
	connect := func(context.Context) (io.ReadCloser, error) {
		if _, taken := p.busy.LoadOrStore(at.Abs, true); taken {
			return nil, at.Errorf("a pipe cannot be read twice at once; read it in one WITH query, or save it to a file first")
		}
		r, err := open()
		if err != nil {
			p.busy.Delete(at.Abs)
			return nil, at.Failed("read", err)
		}
		return pipe.WithClose(r, func() error {
			defer p.busy.Delete(at.Abs)
			return r.Close()
		}), nil
	}
	from := records.Provenance{File: at.Written, Path: at.Abs}
	in := stream.Stream{Label: at.Shown, Key: at.Abs, From: from, Connect: connect, Keeper: &p.keeper}
	return in.Table(ctx, codec, records.File, records.Line, records.RecordText)
}
