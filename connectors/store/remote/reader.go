package remote

import (
	"io"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	// A read of less than smallRead fetches usualFetch.
	smallRead  = 64 << 10
	usualFetch = 128 << 10
	// cachedBytes is how much of what Readers have fetched one table keeps.
	cachedBytes = 32 << 20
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
		from, to := r.around(offset, int64(len(p)))
		e = &extent{objectID{r.Key, r.Version}, from, make([]byte, to-from)}
		if err := r.client.get(r.Object, from, e.data); err != nil {
			return 0, err
		}
		r.client.recent.add(e)
	}
	return copy(p, e.data[offset-e.from:]), nil
}

// around returns the range to fetch for a read. While reads go on in order, each fetch is twice as long as the last.
func (r *Reader) around(offset, length int64) (from, to int64) {
	footer := min(max(r.Size/256, 8<<10), 256<<10) // usually holds all of a Parquet file's
	switch before := r.client.recent.find(r.Object, offset-1); {
	case r.Size <= usualFetch:
		return 0, r.Size
	case offset >= r.Size-footer:
		return r.Size - footer, r.Size
	case before != nil:
		length = max(length, min(2*int64(len(before.data)), PieceBytes))
	case length < smallRead:
		length = usualFetch
	}
	return offset, min(offset+length, r.Size)
}

type objectID struct{ key, version string }

// extent is some bytes of an object.
type extent struct {
	of   objectID
	from int64
	data []byte
}

// extentCache keeps the latest extents. Its zero value is ready to use.
type extentCache struct {
	mu       sync.Mutex
	byObject map[objectID][]*extent // oldest first
	all      []*extent              // likewise
	bytes    int
}

// find returns an extent that holds the byte at an offset, or nil.
func (c *extentCache) find(o Object, offset int64) *extent {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range slices.Backward(c.byObject[objectID{o.Key, o.Version}]) {
		if e.from <= offset && offset < e.from+int64(len(e.data)) {
			return e
		}
	}
	return nil
}

func (c *extentCache) add(e *extent) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byObject == nil {
		c.byObject = map[objectID][]*extent{}
	}
	c.byObject[e.of], c.all, c.bytes = append(c.byObject[e.of], e), append(c.all, e), c.bytes+len(e.data)
	for c.bytes > cachedBytes {
		old := c.all[0]
		c.all[0], c.all, c.bytes = nil, c.all[1:], c.bytes-len(old.data)
		if c.byObject[old.of] = slices.Delete(c.byObject[old.of], 0, 1); len(c.byObject[old.of]) == 0 {
			delete(c.byObject, old.of)
		}
	}
}
