package file

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/connectors/format/typed"
	"github.com/streamsql/streamsql/connectors/records"
	"github.com/streamsql/streamsql/connectors/store"
	"github.com/streamsql/streamsql/connectors/store/remote"
	"github.com/streamsql/streamsql/engine/column"
)

const (
	sampleWindows = 32
	windowBytes   = 64 << 10
	// Remote files give as much in fewer and longer windows, since each is a request.
	remoteWindows = 3
)

// sampleOf returns the sample of the files that list finds.
func sampleOf(at store.Location, list lister) records.Sample {
	return sampleWithout(func(*store.Input) bool { return false }, at, list)
}

// sampleWithout leaves out some files. It asks only about those that it would read, which are few of a large folder.
func sampleWithout(leftOut func(*store.Input) bool, at store.Location, list lister) records.Sample {
	return records.Sample{
		Label: at.Shown, Key: at.Written, Finite: true,
		Excerpts: func(codec *records.Codec) ([]format.Excerpt, error) {
			files, err := list()
			if err != nil {
				return nil, err
			}
			return sampleText(at, files, leftOut, codec)
		},
		Scan: func(codec *records.Codec, each func(format.Excerpt) bool) error {
			files, err := list()
			for i, more := 0, true; i < len(files) && more && err == nil; i++ {
				fetchAhead(at, files, i)
				more, err = scanText(files[i], codec, each)
			}
			return err
		},
		Files: func(each func(format.File) error) error {
			files, err := list()
			for i := 0; i < len(files) && err == nil; i++ {
				if !leftOut(files[i]) {
					err = withFile(files[i], each)
				}
			}
			return err
		},
		Columns: func(read func(format.File) ([]column.Field, error)) ([]column.Field, error) {
			files, err := list()
			if err != nil {
				return nil, err
			}
			return mergeColumns(at, files, leftOut, read)
		},
	}
}

// mergeColumns reads the schemas of remote files side by side, and merges them in order.
func mergeColumns(at store.Location, files []*store.Input, leftOut func(*store.Input) bool, read func(format.File) ([]column.Field, error)) (all []column.Field, _ error) {
	const heldSchemas = 4096
	for group := range slices.Chunk(files, heldSchemas) {
		schemas := make([][]column.Field, len(group))
		if err := at.Each(len(group), func(i int) error {
			if leftOut(group[i]) {
				return nil
			}
			return withFile(group[i], func(f format.File) (err error) {
				schemas[i], err = read(f)
				return err
			})
		}); err != nil {
			return nil, err
		}
		for _, columns := range schemas {
			all = typed.MergeColumns(all, columns)
		}
	}
	return all, nil
}

// fetchAhead is called before each file is read. Every so often, it fetches the starts of the next remote ones together.
func fetchAhead(at store.Location, files []*store.Input, i int) {
	if group := files[i:min(i+remote.MaxRequests, len(files))]; at.Remote() && i%remote.MaxRequests == 0 {
		_ = at.Each(len(group), func(i int) error { // an error is met again in its turn
			_, err := group[i].Held.ReadAt(make([]byte, min(group[i].Size, 1)), 0)
			return err
		})
	}
}

// scanText passes a file's lines to each, a block at a time, and reports whether each wants more.
func scanText(in *store.Input, codec *records.Codec, each func(format.Excerpt) bool) (more bool, _ error) {
	f, err := in.Open()
	if err != nil {
		return false, err
	}
	defer f.Close()
	text, err := codec.Text(f)
	blocks := records.Blocks{Text: text, Framing: format.Lines{}, Full: true}
	for more = true; more && err == nil; { // the query meets any error again, and can say where
		var block []byte
		block, err = blocks.Next(nil)
		more = each(format.Excerpt{Data: block, Name: in.Shown})
	}
	return more, nil
}

// withFile passes a file to a function, as it is stored, unless it is empty.
func withFile(in *store.Input, to func(format.File) error) error {
	if in.Size == 0 {
		return nil
	}
	f, err := in.Open()
	if err != nil {
		return err
	}
	defer f.Close()
	if err := to(f.SectionReader); err != nil {
		return in.Errorf("%w", err)
	}
	return nil
}

// sampleText shares out the windows by position. Of a few files, each gets at least one.
func sampleText(at store.Location, files []*store.Input, leftOut func(*store.Input) bool, codec *records.Codec) ([]format.Excerpt, error) {
	var chosen []*store.Input
	var shares []int64
	var total, passed, given int64
	for _, in := range files {
		total += in.Size
	}
	for _, in := range files {
		passed += in.Size
		if in.Size == 0 {
			continue
		}
		share := (passed*sampleWindows+total-1)/total - given
		if share == 0 && len(files) > 2*sampleWindows || leftOut(in) {
			continue
		}
		given += share
		chosen, shares = append(chosen, in), append(shares, max(share, 1))
	}
	windows := make([][]format.Excerpt, len(chosen))
	if err := at.Each(len(chosen), func(i int) (err error) {
		windows[i], err = sampleFile(chosen[i], codec, shares[i])
		return err
	}); err != nil {
		return nil, err
	}
	return slices.Concat(windows...), nil
}

// sampleFile returns so many windows from start to end, or else as much from the start.
func sampleFile(in *store.Input, codec *records.Codec, share int64) ([]format.Excerpt, error) {
	f, err := in.Open()
	if err != nil {
		return nil, err
	}
	defer f.Close()
	size := share * windowBytes
	if in.Remote() {
		share = max(1, share*remoteWindows/sampleWindows)
	}
	if share > 1 && in.Size > size && codec.Plain(f.Head(records.PeekBytes)) {
		size /= share
	} else {
		share = 1
	}
	windows := make([]format.Excerpt, share)
	offsetOf := func(i int) int64 { return (in.Size - size) * int64(i) / (share - 1) }
	if err := in.Each(len(windows), func(i int) (err error) {
		if i == 0 {
			windows[i], err = firstWindow(in, f, codec, size)
		} else {
			windows[i], err = laterWindow(in, f, offsetOf(i), size)
		}
		return err
	}); err != nil || len(windows[0].Data) == 0 {
		return nil, err
	}
	for i := 1; i < len(windows) && offsetOf(i) < int64(len(windows[0].Data)); i++ { // a long first line overlaps it
		windows[i].Data = nil
	}
	return slices.DeleteFunc(windows, func(w format.Excerpt) bool { return len(w.Data) == 0 }), nil
}

func firstWindow(in *store.Input, f store.Reader, codec *records.Codec, size int64) (format.Excerpt, error) {
	if in.Remote() {
		f.Head(int(size) + records.BlockBytes + windowBytes) // in one request, with all that the text's readers buffer
	}
	var head []byte
	text, err := codec.Text(f)
	if err == nil {
		head, err = records.Head(text, int(size))
	}
	if len(head) == 0 && !errors.Is(err, io.EOF) { // otherwise the query meets any error again, after these lines
		return format.Excerpt{}, fmt.Errorf("%s:1: %w", in.Shown, connectors.Cause(err))
	}
	return format.Excerpt{Data: head, Name: in.Shown, AtStart: true, AtEnd: errors.Is(err, io.EOF)}, nil
}

// laterWindow returns the whole lines in a range of plain text.
func laterWindow(in *store.Input, f store.Reader, from, size int64) (format.Excerpt, error) {
	data, last := make([]byte, size), from+size == in.Size
	if _, err := f.ReadAt(data, from); err != nil {
		return format.Excerpt{}, in.Failed("read", err)
	}
	if _, data, _ = bytes.Cut(data, []byte{'\n'}); !last {
		data = data[:format.Lines{}.Whole(data)]
	}
	return format.Excerpt{Data: data, Name: in.Shown, AtEnd: last}, nil
}
