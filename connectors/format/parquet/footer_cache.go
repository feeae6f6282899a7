package parquet

import (
	"bytes"
	"slices"
	"sync"
)

// A statement reads a footer to bind its names, to estimate its joins and to scan. Decoding that three times would be a tenth of a short query.
const cachedFooters, largestCachedFooter = 16, 256 << 10

// footerCache has the footers that were decoded last. It knows them by their bytes, so none can be stale.
type footerCache struct {
	mu     sync.Mutex
	latest []*footer
}

var footers footerCache

func (c *footerCache) decode(data []byte) (*footer, error) {
	if ft := c.find(data); ft != nil {
		return ft, nil
	}
	ft, err := decodeFooter(data)
	if err == nil && len(data) <= largestCachedFooter {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.latest = slices.Insert(c.latest[:min(len(c.latest), cachedFooters-1)], 0, ft)
	}
	return ft, err
}

func (c *footerCache) find(data []byte) *footer {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, ft := range c.latest {
		if bytes.Equal(ft.encoded, data) {
			return ft
		}
	}
	return nil
}
