package remote

import (
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	// cachedBytes is how much of what Readers have fetched last one table keeps.
	cachedBytes = 32 << 20
	// mostPinned bounds the pinned objects of all tables together, as does an eighth of the memory limit.
	mostPinned = 256 << 20
)

// pinnedBytes counts the objects that were fetched to be pinned, until they are collected.
var pinnedBytes atomic.Int64

func canPin(size int64) bool {
	return pinnedBytes.Load()+size <= min(mostPinned, debug.SetMemoryLimit(-1)/8)
}

type objectID struct{ key, version string }

func (o Object) id() objectID { return objectID{o.Key, o.Version} }

// extent is some bytes of an object.
type extent struct {
	of   objectID
	from int64
	data []byte
}

// extentCache keeps the latest extents, and the whole objects that are pinned. Its zero value is ready to use.
type extentCache struct {
	mu       sync.Mutex
	pinned   map[objectID]*extent
	byObject map[objectID][]*extent // oldest first
	all      []*extent              // likewise
	bytes    int
}

// find returns an extent that holds the byte at an offset, or nil.
func (c *extentCache) find(o Object, offset int64) *extent {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e := c.pinned[o.id()]; e != nil {
		return e
	}
	for _, e := range slices.Backward(c.byObject[o.id()]) {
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

// pin keeps a whole object until it is unpinned, however much is fetched meanwhile.
func (c *extentCache) pin(e *extent) {
	pinnedBytes.Add(int64(len(e.data)))
	runtime.AddCleanup(e, func(size int) { pinnedBytes.Add(-int64(size)) }, len(e.data))
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pinned == nil {
		c.pinned = map[objectID]*extent{}
	}
	c.pinned[e.of] = e
}

func (c *extentCache) unpin(o Object) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.pinned, o.id())
}
