package records

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/compression"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

// findCompression returns the first algorithm for text files that passes a test, or nil.
func findCompression(test func(*compression.Algorithm) bool) *compression.Algorithm {
	for _, a := range [...]*compression.Algorithm{compression.Gzip, compression.Zstd, compression.Bzip2} {
		if test(a) {
			return a
		}
	}
	return nil
}

// compressionOf returns the algorithm that an input's first bytes show, or nil.
func compressionOf(start []byte) *compression.Algorithm {
	matches := func(magic string) bool {
		before, after, wild := strings.Cut(magic, "?")
		rest, ok := strings.CutPrefix(column.AsString(start), before)
		return ok && (!wild || rest != "" && strings.HasPrefix(rest[1:], after))
	}
	return findCompression(func(a *compression.Algorithm) bool { return slices.ContainsFunc(a.Magics, matches) })
}

// compressionOfPath returns the algorithm that a path's extension stands for, or nil.
func compressionOfPath(path string) *compression.Algorithm {
	return findCompression(func(a *compression.Algorithm) bool { return strings.EqualFold(filepath.Ext(path), a.Extension) })
}

// IsCompressed reports whether an input's first bytes show it to be compressed.
func IsCompressed(start []byte) bool { return compressionOf(start) != nil }

// Uncompressed returns a path without its compression extension, such as .gz.
func Uncompressed(path string) string {
	if compressionOfPath(path) != nil {
		return strings.TrimSuffix(path, filepath.Ext(path))
	}
	return path
}

// decompressor reads a compressed stream, and wraps its errors in a decompressError.
type decompressor struct {
	algorithm *compression.Algorithm
	stored    *bufio.Reader
	text      io.Reader
}

func (d *decompressor) Read(p []byte) (n int, err error) {
	if d.text == nil {
		d.text, err = d.algorithm.NewReader(d.stored)
	}
	if err == nil {
		n, err = d.text.Read(p)
	}
	if err == nil || errors.Is(err, io.EOF) {
		return n, err
	}
	return n, &decompressError{d.algorithm.Name, err}
}

// decompressError has no Unwrap method, since connectors.Cause would then drop its advice.
type decompressError struct {
	name  string
	cause error
}

func (e *decompressError) Error() string {
	if IsTruncated(e) {
		return fmt.Sprintf("the %s data ends too soon; wait until it is all written, or copy it again", e.name)
	}
	return fmt.Sprintf("the %s data cannot be read (%v); test it with %[1]s -t, or copy it again", e.name, e.cause)
}

// IsTruncated reports whether an error says that compressed input ends too soon, as it does while it is being written.
func IsTruncated(err error) bool {
	e, ok := errors.AsType[*decompressError](err)
	return ok && errors.Is(e.cause, io.ErrUnexpectedEOF)
}

// Text is compressed in groups, so that small batches compress well, and the pieces of a group in parallel.
const (
	compressedGroupBytes = 8 << 20
	compressedPieceBytes = 512 << 10
)

// textCompressor writes each piece as a gzip member or zstd frame, any number of which make a valid file.
type textCompressor struct{ *compression.Algorithm }

func (textCompressor) Footer() []byte { return nil }

func (c textCompressor) Write(w format.GroupFile, _ int64, text []byte, workers int) error {
	pieces := slices.Collect(slices.Chunk(text, compressedPieceBytes))
	err := engine.RunTasks(workers, len(pieces), func(t engine.Task) error {
		pieces[t.Part] = c.Compress(nil, pieces[t.Part])
		return nil
	})
	for i := 0; i < len(pieces) && err == nil; i++ {
		_, err = w.Write(pieces[i])
	}
	return err
}

// Compressed returns an encoding with the compression that a path's extension stands for, if any.
func Compressed(plain format.Encoding, path string) (format.Encoding, error) {
	a := compressionOfPath(path)
	if a == nil {
		return plain, nil
	} else if a.Compress == nil {
		return plain, fmt.Errorf("%s can be read, but not written; use .gz or .zst", a.Name)
	}
	grouping := &format.Grouping{Bytes: compressedGroupBytes, Open: func([]byte) (format.GroupWriter, error) { return textCompressor{a}, nil }}
	return format.Encoding{Header: a.Compress(nil, plain.Header), NewEncoder: plain.NewEncoder, Grouping: grouping}, nil
}

// CompressionSuffix returns the extension, such as .gz, of the compression that the options or else the path
// ask for. It is empty for none, and for a container, which compresses inside the file.
func (c *Codec) CompressionSuffix(path string) (string, error) {
	named, asked := cmp.Or(compressionOfPath(path), &compression.Algorithm{}), format.Compression.Of(c.Values)
	chosen := findCompression(func(a *compression.Algorithm) bool { return a.Name == asked })
	switch {
	case c.Format.Container != nil && named.Name != "":
		return "", fmt.Errorf("%s is compressed within the file; remove %s from the name, and give %s",
			c.Format.Name, named.Extension, Example(c.req, format.Compression.Name, "zstd"))
	case c.Format.Container != nil || asked == "":
		return named.Extension, nil
	case asked == "snappy":
		return "", format.Compression.Errorf(c.Values, "cannot be snappy for %s; use gzip or zstd", c.Format.Name)
	case named.Name != "" && named.Name != asked:
		return "", format.Compression.Errorf(c.Values, "contradicts the extension %s; keep one", named.Extension)
	case chosen != nil:
		return chosen.Extension, nil
	}
	return "", nil
}
