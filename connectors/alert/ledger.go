package alert

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/xslices"
)

// MaxKeys bounds the keys that are pending or firing, and also the announcements that wait to be posted.
const MaxKeys = 10_000

// A ledger's documents in a checkpoint. The second is apart so that each post costs only a small write.
const (
	ledgerDocument = "alert"
	sentDocument   = "alert-sent"
	ledgerVersion  = 1
)

type status string

const (
	waiting  status = "pending"
	firing   status = "firing"
	resolved status = "resolved"
)

// entry is a key whose row is in the result.
type entry struct {
	Status status    `json:"status"`
	Since  time.Time `json:"since"`
	Row    string    `json:"row"` // as JSON
}

// announcement says that a key has fired or resolved.
type announcement struct {
	Number int64     `json:"number"`
	Status status    `json:"status"`
	At     time.Time `json:"at"`
	Row    string    `json:"row"`
}

// ledger holds an alert's keys, and its announcements until they are sent. With a checkpoint, an announcement is durable before
// it is sent, so a crash loses none, and repeats only one whose answer had not come. It is safe for concurrent use.
type ledger struct {
	mu sync.Mutex
	storedLedger
	documents engine.Documents // nil without a checkpoint
}

type storedLedger struct {
	Version int       `json:"version"`
	ID      uuid.UUID `json:"id"`
	// Batch is the last that changed it.
	Batch int64            `json:"batch"`
	Keys  map[string]entry `json:"keys"`
	// Announced counts all announcements, and Unsent has the last of them, oldest first.
	Announced int64          `json:"announced"`
	Unsent    []announcement `json:"unsent"`
}

func newLedger() *ledger {
	return &ledger{storedLedger: storedLedger{Version: ledgerVersion, ID: uuid.New(), Keys: map[string]entry{}}}
}

// attach keeps the ledger in a checkpoint from now on, and takes up the one that is there, if any.
func (l *ledger) attach(documents engine.Documents) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	stored, sent := storedLedger{Keys: map[string]entry{}}, int64(0)
	if err := load(documents, ledgerDocument, &stored); err != nil {
		return err
	} else if err := load(documents, sentDocument, &sent); err != nil {
		return err
	} else if stored.Version > ledgerVersion {
		return fmt.Errorf("its state has format %d, and this streamsql reads only up to %d; run the newer streamsql that wrote it", stored.Version, ledgerVersion)
	}
	if l.documents, l.Batch = documents, 0; stored.Version > 0 {
		stored.Unsent = slices.DeleteFunc(stored.Unsent, func(an announcement) bool { return an.Number <= sent })
		l.storedLedger = stored
	}
	return l.save()
}

// detach saves the latest rows, and ends the use of the checkpoint.
func (l *ledger) detach() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	defer func() { l.documents = nil }()
	return l.save()
}

func load[T any](documents engine.Documents, name string, into *T) error {
	data, err := documents.Load(name)
	if data == nil {
		return err
	}
	return json.Unmarshal(data, into)
}

func store[T any](documents engine.Documents, name string, value T) error {
	if documents == nil {
		return nil
	}
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return documents.Store(name, data)
}

func (l *ledger) save() error { return store(l.documents, ledgerDocument, l.storedLedger) }

// covers reports whether an earlier run has entered a batch.
func (l *ledger) covers(b *engine.Batch) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return b.Replayed && b.Number <= l.Batch
}

// update enters the result of a batch, and fires the keys that have been there for some time. If the result is not updating,
// it has only the new rows, and a key is forgotten once it has fired. If Unsent is full, keys wait for a later update to fire or resolve.
func (l *ledger) update(b *engine.Batch, result map[string]resultRow, updating bool, wait time.Duration) (full bool, _ error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	before, came := l.Announced, false
	for key, row := range result {
		e, known := l.Keys[key]
		if !known {
			e, came = entry{Status: waiting, Since: b.Time}, true
		}
		e.Row = row.json
		l.Keys[key] = e
	}
	count := len(l.Keys)
	for _, key := range slices.Sorted(maps.Keys(l.Keys)) {
		_, there := result[key]
		switch e, gone := l.Keys[key], updating && !there; {
		case gone && (e.Status == waiting || l.announce(resolved, e, b.Time)):
			delete(l.Keys, key)
		case !gone && e.Status == waiting && b.Time.Sub(e.Since) >= wait && l.announce(firing, e, b.Time):
			if e.Status = firing; updating {
				l.Keys[key] = e
			} else {
				delete(l.Keys, key)
			}
		}
	}
	if full = len(l.Unsent) >= MaxKeys; !came && len(l.Keys) == count && l.Announced == before {
		return full, nil
	}
	if b.Logged != nil { // or a later run could give this number to another batch
		if err := b.Logged(); err != nil {
			return full, err
		}
	}
	l.Batch = b.Number
	return full, l.save()
}

// announce reports whether there was room.
func (l *ledger) announce(s status, e entry, at time.Time) bool {
	if len(l.Unsent) >= MaxKeys {
		return false
	}
	l.Announced++
	l.Unsent = append(l.Unsent, announcement{Number: l.Announced, Status: s, At: at, Row: e.Row})
	return true
}

// next returns the oldest announcement that has not been sent.
func (l *ledger) next() (_ announcement, ok bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.Unsent) == 0 {
		return announcement{}, false
	}
	return l.Unsent[0], true
}

// markSent removes what next returned.
func (l *ledger) markSent() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	sent := l.Unsent[0].Number
	l.Unsent = l.Unsent[1:]
	return store(l.documents, sentDocument, sent)
}

func (l *ledger) idempotencyKey(an announcement) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return uuid.NewSHA1(l.ID, strconv.AppendInt(nil, an.Number, 10)).String()
}

// list returns the entries in the order of their keys, and the number of unsent announcements.
func (l *ledger) list() (_ []entry, unsent int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return xslices.Map(slices.Sorted(maps.Keys(l.Keys)), func(key string) entry { return l.Keys[key] }), len(l.Unsent)
}
