package spill

import (
	"cmp"
	"slices"
	"sync"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

// Buffer is an engine.Buffer that keeps chunks in memory while there is room, and the rest on disk. Its zero value is ready.
type Buffer struct {
	Space
	parts   []heldPart
	copies  column.Copies
	writers engine.PerWorker[chunkWriter]
	readers sync.Pool // of *chunkReader, since two consumers may read at once
}

// heldPart is the chunks of a part: first those in memory, and then a frame for each of the others.
type heldPart struct {
	copies  []*column.Copy
	extent  Extent
	types   []column.Type
	origins []column.Origin // by frame
}

type chunkWriter struct {
	rowCodec
	Writer
}

type chunkReader struct {
	rowCodec
	frame []byte
}

// Hold implements engine.Buffer.
func (x *Buffer) Hold(b *engine.Batch, d engine.Delta) (engine.Delta, error) {
	if err := x.Clear(); err != nil {
		return engine.Delta{}, err
	}
	x.parts, x.writers.New = make([]heldPart, d.Parts), func() *chunkWriter { return new(chunkWriter) }
	x.writers.Prepare(b)
	return engine.Delta{Parts: d.Parts, Read: x.read}, b.Run(d.Parts, func(t engine.Task) error {
		p, w := &x.parts[t.Part], x.writers.Of(t)
		err := d.Read(t, func(c *column.Chunk) error { return x.add(p, w, c) })
		if err == nil && p.origins != nil {
			p.extent, err = w.Finish()
		}
		return err
	})
}

func (x *Buffer) add(p *heldPart, w *chunkWriter, c *column.Chunk) (err error) {
	rows := column.AllRows(c.Len)
	if c.Len == 0 {
		return nil
	}
	if p.origins == nil {
		copied := x.copies.Of(c, rows) // which measures it
		if x.Admits(copied.Bytes()) {
			p.copies = append(p.copies, copied)
			return nil
		}
		if w.File, err = x.File(); err != nil {
			return err
		}
		p.types = c.Types()
	}
	p.origins = append(p.origins, c.Origin)
	return w.WriteFrame(func(dst []byte) []byte { return w.appendRows(dst, c, rows) })
}

func (x *Buffer) read(t engine.Task, emit engine.Emit) (err error) {
	p := &x.parts[t.Part]
	for _, c := range p.copies {
		if err := emit(&c.Chunk); err != nil {
			return err
		}
	}
	if p.origins == nil {
		return nil
	}
	r, _ := x.readers.Get().(*chunkReader)
	r = cmp.Or(r, new(chunkReader))
	defer x.readers.Put(r)
	frames, c := FrameReader{File: x.file, Extent: &p.extent}, column.NewChunk(p.types)
	for _, origin := range p.origins {
		if r.frame, err = frames.Next(r.frame); err != nil {
			return err
		}
		c.Reset(0)
		r.readRows(r.frame, c)
		c.Origin = origin
		if err := column.Lend(c, emit); err != nil {
			return err
		}
	}
	return nil
}

// Clear implements engine.Buffer.
func (x *Buffer) Clear() error {
	if x.parts == nil {
		return nil
	}
	for _, p := range x.parts {
		for _, c := range p.copies {
			x.copies.Free(c)
		}
	}
	x.parts = nil
	return x.Space.Clear()
}

// Queue is a Buffer of byte strings, for one goroutine. Its zero value is ready.
type Queue struct {
	Space
	held   [][]byte
	writer Writer
}

// Add copies a string.
func (q *Queue) Add(data []byte) (err error) {
	if q.Admits(int64(len(data))) {
		q.held = append(q.held, slices.Clone(data))
		return nil
	}
	if q.writer.File, err = q.File(); err != nil {
		return err
	}
	return q.writer.WriteFrame(func(dst []byte) []byte { return append(dst, data...) })
}

// Drain lends each string in turn, and leaves the queue empty.
func (q *Queue) Drain(each func(data []byte) error) (err error) {
	for i := 0; i < len(q.held) && err == nil; i++ {
		err = each(q.held[i])
	}
	if q.file != nil && err == nil {
		var extent Extent
		var frame []byte
		extent, err = q.writer.Finish()
		for frames := (FrameReader{File: q.file, Extent: &extent}); err == nil && frames.More(); {
			if frame, err = frames.Next(frame); err == nil {
				err = each(frame)
			}
		}
	}
	q.held, q.writer = nil, Writer{}
	return cmp.Or(err, q.Clear())
}
