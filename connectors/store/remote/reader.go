package remote

import (
	"io"
	"sync/atomic"

	"github.com/streamsql/streamsql/engine/memlimit"
)

const (
	// A read of less than smallRead fetches usualFetch.
	smallRead  = 64 << 10
	usualFetch = 128 << 10
)

// Reader reads one version of an object. It is safe for concurrent use. Once a read has
// failed, every later one does, so a caller that only peeks may leave the error to the next.
type Reader struct {
	Object
	client  *Client
	failure atomic.Pointer[error]
}

// Open returns a Reader of an object. It needs no closing.
func (c *Client) Open(o Object) *Reader { return &Reader{Object: o, client: c} }

// Release frees what planning has fetched of the object for its scan.
func (r *Reader) Release() { r.client.recent.unpin(r.Object) }

// ReadAt implements io.ReaderAt.
func (r *Reader) ReadAt(p []byte, offset int64) (int, error) { return r.fill(p, offset, r.readSome) }

// fill calls read, which copies at least one byte or fails, until p is full.
func (r *Reader) fill(p []byte, offset int64, read func([]byte, int64) (int, error)) (n int, _ error) {
	if err := r.failure.Load(); err != nil {
		return 0, *err
	}
	for held := p[:max(0, min(int64(len(p)), r.Size-offset))]; n < len(held); {
		more, err := read(held[n:], offset+int64(n))
		if n += more; err != nil {
			r.failure.Store(new(err))
			return n, err
		}
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

func (r *Reader) readSome(p []byte, offset int64) (int, error) {
	e := r.client.recent.find(r.Object, offset)
	if e == nil {
		// Planning reads every Parquet file's footer. A small file costs hardly more than that, and the scan then needs no request.
		from, to, keep := int64(0), r.Size, r.client.recent.pin
		if !r.client.planning || r.Size > usualFetch || !canPin(r.Size) {
			from, to = r.around(offset, int64(len(p)))
			keep = r.client.recent.add
		}
		e = &extent{r.id(), from, memlimit.Make[byte](int(to-from), int(to-from))}
		if err := r.client.get(r.Object, from, e.data); err != nil {
			return 0, err
		}
		keep(e)
	}
	return copy(p, e.data[offset-e.from:]), nil
}

// around returns the range to fetch for a read. While reads go on in order, each fetch is twice as long as the last.
func (r *Reader) around(offset, length int64) (from, to int64) {
	footer := min(max(r.Size/256, 8<<10), 256<<10) // usually holds all of a Parquet file's
	switch before := r.client.recent.find(r.Object, offset-1); {
	case r.Size <= usualFetch && (!r.client.planning || offset < r.Size-footer):
		return 0, r.Size
	case offset >= r.Size-footer:
		return max(r.Size-footer, 0), r.Size
	case before != nil:
		length = max(length, min(2*int64(len(before.data)), PieceBytes))
	case length < smallRead:
		length = usualFetch
	}
	return offset, min(offset+length, r.Size)
}
