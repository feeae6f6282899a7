// Package reject deals with the records that a job cannot take, which are bad or late.
// It stops the job with their place and the way out, or counts them and keeps them as dead letters.
package reject

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/aggregate"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/operator"
	"github.com/streamsql/streamsql/engine/scheduler"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/repl/setting"
)

const (
	// reportPeriod is the least time between two counts of what an endless job has skipped.
	reportPeriod = 10 * time.Second
	// promptGrowth is how many times over a count must grow to be reported again in the shell, where it would bury the user's work.
	promptGrowth = 10
	// mostShown is how many skipped records are shown, when nothing keeps them. The shell, which does, shows one.
	mostShown = 10
)

// Config is what a Handler knows of its job.
type Config struct {
	Settings setting.Settings
	setting.Speller
	// Job names a job that has a checkpoint or runs in the background, and so may share its dead-letter file. It is otherwise empty.
	Job    string
	Finite bool
	// Watched is set for a query whose rows a person waits for at the prompt. If it is endless, it skips bad records by default.
	Watched bool
	Retry   Retry
	// DeadLetters is the path of the file for skipped records, or empty. Checkpoint is nil if the job has none.
	DeadLetters string
	Checkpoint  *scheduler.Checkpointing
	// Recent, in the shell, also gets the skipped records. Shows has the first few printed when no file keeps them.
	Recent *Recent
	Shows  bool
	// Notef tells the user, and Redact takes the secrets out of a text.
	Notef  func(format string, args ...any)
	Redact func(string) string
	// Label, if set, returns what each count begins with.
	Label func() string
}

// Retry decides whether a job starts again, with a wider column type, rather than rejecting a record.
type Retry interface {
	// Claim reports whether a record should stop the job, so that it can start again.
	Claim(r engine.Record, cause error, skippable bool) bool
	// Disable rules that out, because the job has had an effect that cannot be undone.
	Disable()
	// Pending reports, once the job has ended, whether it is to start again.
	Pending() bool
}

// Handler is a job's engine.Rejects: it stops the job, or counts what it skips. It is safe for concurrent use.
type Handler struct {
	Config
	skipBad bool
	onLate  string

	mu         sync.Mutex
	file       *deadLetterFile // or nil
	letters    []deadLetter    // of this batch, which are kept in input order when it ends
	unshown    []deadLetter
	toShow     int // how many more records may be shown
	bad, late  counter
	stray      counter
	wasStray   map[origin]bool // the rows of this batch that stand for stray lines
	latest     time.Duration   // the most by which a row was late
	wasLate    map[origin]bool // the rows counted in this batch, since several windows may find the same one late
	reportedAt time.Time
}

type origin struct {
	column.Origin
	position int64
}

// counter counts one kind of skipped record, and describes the first.
type counter struct {
	count, reported int64
	first           string
	position        int64
	settled         bool // the batch of the first has ended, so no earlier one can come
}

func (t *counter) add(r engine.Record, cause error) {
	if t.count++; t.count == 1 || !t.settled && r.Position < t.position {
		place, _ := Locate(r)
		t.first, t.position = withPlace(place, cause).Error(), r.Position
	}
}

// New returns a handler, which must be closed.
func New(c Config) (h *Handler, err error) {
	h = &Handler{
		Config:  c,
		skipBad: setting.OnError.Of(c.Settings.Values) == setting.Skip || c.Watched && !c.Finite && !setting.OnError.In(c.Settings.Values),
		onLate:  setting.OnLate.Of(c.Settings.Values),
		wasLate: map[origin]bool{}, wasStray: map[origin]bool{},
	}
	switch {
	case c.DeadLetters != "":
		h.file, err = openDeadLetters(c.DeadLetters, c.Checkpoint)
	case c.Shows && c.Recent != nil:
		h.toShow = 1
	case c.Shows:
		h.toShow = mostShown
	}
	return h, err
}

func (h *Handler) Bad(record engine.Record, cause error) error {
	if h.absorbStray(record, cause) {
		return nil
	}
	_, ignored := errors.AsType[*format.Ignored](cause)
	if skippable := h.skipBad || ignored; h.Retry.Claim(record, cause, skippable) || !skippable {
		if record.Origin == nil && record.Sources == "" { // it is made of constants
			return cause
		}
		return refusal(record, cause, "To skip such records, "+h.wayToSkip(setting.OnError.Name)+"; "+h.Spell(setting.DeadLetter.Name, "FILE")+" keeps them.")
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.skip(&h.bad, record, cause)
	return nil
}

// absorbStray counts a stray line. Its row has no time and so is in no window, which does not make it a bad record as well.
func (h *Handler) absorbStray(record engine.Record, cause error) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	at := origin{record.Origin, record.Position}
	if engine.IsStrayLine(cause) {
		h.stray.add(record, cause)
		h.wasStray[at] = true
		return true
	}
	return errors.Is(cause, operator.ErrNoTime) && h.wasStray[at]
}

func (h *Handler) Late(record engine.Record, by time.Duration) error {
	cause := lateness(by)
	if h.onLate == setting.Fail || h.onLate == "" && (h.Finite || record.Finite) {
		return refusal(record, cause, "Lengthen the watermark's delay, or "+h.wayToSkip(setting.OnLate.Name)+" to drop late rows.")
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.latest = max(h.latest, by)
	if at := (origin{record.Origin, record.Position}); !h.wasLate[at] {
		h.wasLate[at] = record.Origin != nil
		h.skip(&h.late, record, cause)
	}
	return nil
}

// Explain adds to a job's failure why skipping did not prevent it.
func (h *Handler) Explain(err error) error {
	if _, ok := errors.AsType[aggregate.ResultError](err); !ok || !h.skipBad {
		return err
	}
	return fmt.Errorf("%w\nThis is the result of many rows, and no one record, so %s does not apply.", err, h.Spell(setting.OnError.Name, setting.Skip)) //nolint:revive,staticcheck // a sentence of its own
}

// wayToSkip tells this user to turn a setting to skip.
func (h *Handler) wayToSkip(name string) string {
	if h.AtPrompt {
		return h.Spell(name, setting.Skip)
	}
	return "pass " + h.Spell(name, setting.Skip)
}

func (h *Handler) skip(t *counter, record engine.Record, cause error) {
	t.add(record, cause)
	if h.file != nil || h.Recent != nil {
		h.letters = append(h.letters, h.newLetter(record, cause))
		return
	}
	// Finding a record's text may be slow, so it is done only for the earliest so far.
	i, _ := slices.BinarySearchFunc(h.letters, record.Position+1, func(l deadLetter, at int64) int { return cmp.Compare(l.at, at) })
	if i < h.toShow {
		h.letters = slices.Insert(h.letters, i, h.newLetter(record, cause))
		h.letters = h.letters[:min(len(h.letters), h.toShow)]
	}
}

// EndBatch keeps a batch's dead letters. A job that may never end reports as it goes.
func (h *Handler) EndBatch(batch scheduler.BatchInfo) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	clear(h.wasLate)
	clear(h.wasStray)
	h.bad.settled, h.late.settled, h.stray.settled = h.bad.count > 0, h.late.count > 0, h.stray.count > 0
	if h.file != nil && !batch.Replayed {
		h.file.replaying, h.file.written = false, nil
	}
	err := h.keepLetters()
	growth := int64(1)
	if h.AtPrompt {
		growth = promptGrowth
	}
	if !h.Finite && batch.Time.Sub(h.reportedAt) >= reportPeriod && h.report(growth) {
		h.reportedAt = batch.Time
	}
	return err
}

// Flush keeps the dead letters so far, in the middle of a batch.
func (h *Handler) Flush() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.keepLetters()
}

func (h *Handler) keepLetters() error {
	letters := h.letters
	if h.letters = nil; len(letters) == 0 {
		return nil
	}
	slices.SortStableFunc(letters, deadLetter.compare)
	shown := min(len(letters), h.toShow)
	h.unshown, h.toShow = append(h.unshown, letters[:shown]...), h.toShow-shown
	if h.Recent != nil {
		h.Recent.add(letters)
	}
	if h.file == nil {
		return nil
	}
	h.Retry.Disable() // a second run would keep them twice
	return h.file.append(letters)
}

// Counts returns how many records have been skipped.
func (h *Handler) Counts() (bad, late int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.bad.count, h.late.count
}

// report prints the counts that have grown, to at least growth times their last report, and says whether any had.
func (h *Handler) report(growth int64) (grown bool) {
	note := func(t *counter, format, unit string, detail any) {
		if t.count <= t.reported || t.count < growth*t.reported {
			return
		}
		var label string
		if h.Label != nil {
			label = h.Label()
		}
		h.Notef("%s"+format, label, text.Count(t.count, unit), detail)
		t.reported, grown = t.count, true
	}
	note(&h.stray, "Read %s with NULL in every column; _raw has the text. The first: %s", "stray line", h.stray.first)
	note(&h.bad, "Skipped %s. The first: %s", "bad record", h.bad.first)
	note(&h.late, "Skipped %s; a watermark delayed by %s more would have been enough.", "late row", lateness(h.latest).rounded())
	for _, l := range h.unshown {
		h.Notef("  %s", bytes.TrimSpace(l.line()))
	}
	if len(h.unshown) > 0 && h.Recent != nil {
		h.Notef("SELECT * FROM skipped lists the last %s.", text.Count(mostRecent, "skipped record"))
	} else if len(h.unshown) > 0 && h.bad.count+h.late.count > mostShown {
		h.Notef("No more are shown; %s keeps them all.", h.Spell(setting.DeadLetter.Name, "FILE"))
	}
	h.unshown = nil
	return grown
}

// Close reports the last counts, unless the job is to start again.
func (h *Handler) Close() (err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.Retry.Pending() {
		err = h.keepLetters()
		h.report(1)
	}
	if h.file != nil {
		err = errors.Join(err, h.file.file.Close())
	}
	return err
}
