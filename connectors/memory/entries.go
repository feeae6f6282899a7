package memory

import "unsafe"

type entry struct {
	row, key  string
	removedIn int64  // the version that lacks it first, or zero. Readers load it atomically
	copies    uint32 // of this row, up to and including this one
	earlier   uint32 // the place of the copy before, plus one
}

const (
	pageEntries = 512
	entryBytes  = int64(unsafe.Sizeof(entry{}))
)

// entries is a list that grows by pages, since copying one large slice would stop every goroutine for as long as it took.
// A copy of it keeps its length, and shares its entries.
type entries struct {
	pages []*[pageEntries]entry
	len   int
}

func (l entries) at(place int) *entry { return &l.pages[place/pageEntries][place%pageEntries] }

func (l *entries) add(e entry) {
	if l.len%pageEntries == 0 {
		l.pages = append(l.pages, new([pageEntries]entry))
	}
	*l.at(l.len) = e
	l.len++
}
