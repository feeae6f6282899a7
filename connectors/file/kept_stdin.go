package file

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/dustin/go-humanize"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/file/spool"
	"github.com/streamsql/streamsql/connectors/records"
	"github.com/streamsql/streamsql/connectors/store"
	"github.com/streamsql/streamsql/connectors/stream"
	"github.com/streamsql/streamsql/engine"
)

// keptStdinTable reads a pipe that the shell keeps. Once that has closed it is read as a file is, unless
// jobs have checkpoints: those must find a stream in every run, and the next may bring another pipe.
func keptStdinTable(req connectors.Request, codec *records.Codec, kept *spool.Spool) (engine.Table, error) {
	if whole := kept.Whole(); whole != nil && !req.InferenceCache.Resumable {
		return heldStdinTable(codec, func() ([]*store.Input, error) {
			info, err := os.Stdin.Stat()
			if err != nil {
				return nil, stdinLocation.Failed("read", err)
			}
			return heldStdin(info, whole), nil
		})
	}
	skips := func(bytes int64) {
		req.Notify(fmt.Sprintf("Warning: stdin has outgrown --pipe-limit, so this query lacks %s of it, between its start and its latest lines.", humanize.IBytes(uint64(bytes))))
	}
	in := stream.Stream{
		Label: stdinLocation.Shown, Key: stdinLocation.Abs, From: records.Provenance{File: stdinLocation.Written, Path: stdinLocation.Abs},
		Connect: func(context.Context) (io.ReadCloser, error) { return kept.Open(!req.Once, skips), nil },
		Repeats: func() (string, bool) { return kept.ID, !kept.Overflowed() },
	}
	return in.Table(req.Context, codec, records.File, records.Line, records.RecordText)
}
