package checkpoint

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/streamsql/streamsql/engine/disk"
	"github.com/streamsql/streamsql/engine/disk/disktest"
)

// A counter is a table of one row, which is so long that a few transactions call for compaction.
func counterRow(n int64) string { return fmt.Sprint(n, strings.Repeat(".", slackBytes/4)) }

func netByRow(changes []Change) (net []Change) {
	for _, c := range changes {
		if i := slices.Index(net, Change{Row: c.Row}); c.Removes && i >= 0 {
			net = slices.Delete(net, i, i+1)
		} else {
			net = append(net, c)
		}
	}
	return net
}

func changesOf(changes ...Change) Changes {
	return func(each func([]Change) error) error { return each(changes) }
}

func netted(changes Changes) Changes {
	return func(each func([]Change) error) error {
		var all []Change
		return errors.Join(changes(func(some []Change) error {
			all = append(all, some...)
			return nil
		}), each(netByRow(all)))
	}
}

type transaction struct {
	Version int64
	Changes []Change
}

// reopen returns a journal and all its transactions.
func reopen(f *Folder, name string) (j *Journal, transactions []transaction, err error) {
	if j, err = f.OpenJournal(name); err != nil {
		return nil, nil, err
	}
	var changes []Change
	_, err = j.Since(0, func(some []Change) error {
		changes = append(changes, some...)
		return nil
	}, func(version int64) { transactions, changes = append(transactions, transaction{version, changes}), nil })
	return j, transactions, err
}

func countUp(j *Journal, kept ...int64) error {
	n := j.Marker("counter")
	changes := []Change{{Row: counterRow(n + 1)}}
	if n > 0 {
		changes = append(changes, Change{counterRow(n), true})
	}
	if err := j.Compact(kept, netted); err != nil {
		return err
	}
	return j.Append(changesOf(changes...), map[string]int64{"counter": n + 1})
}

func rowsThrough(transactions []transaction, version int64) (all []Change) {
	for _, t := range transactions {
		if t.Version <= version {
			all = append(all, t.Changes...)
		}
	}
	return netByRow(all)
}

func TestJournalKeepsWhatItAcknowledgedThroughAnyFault(t *testing.T) {
	const writes, pinned = 9, 2
	for _, fault := range []disktest.Fault{disktest.Once, disktest.Full, disktest.Halt} {
		for n, struck := 1, true; struck; n++ {
			d := disktest.New(uint64(n))
			f := &Folder{path: t.TempDir(), disk: d}
			j := f.NewJournal("j")
			if err := countUp(j); err != nil {
				t.Fatal(err)
			}
			d.Arm(fault, n)
			for range writes {
				_ = countUp(j, pinned) // a failed one leaves the marker, so the next tries it again
			}
			acknowledged := j.Marker("counter")
			struck = d.Struck()
			if d.Kill(); n%2 == 0 { // what a killed process left is seen, and must then outlive a loss of power
				j, _ = f.OpenJournal("j")
				acknowledged = max(acknowledged, j.Marker("counter"))
			}
			if err := d.Crash(); err != nil {
				t.Fatal(err)
			}
			j, transactions, err := reopen(f, "j")
			if err != nil {
				t.Fatalf("%v at operation %d: %v", fault, n, err)
			}
			count := j.Marker("counter")
			for _, version := range []int64{min(pinned, count), count} {
				if count < acknowledged || !slices.Equal(rowsThrough(transactions, version), []Change{{Row: counterRow(version)}}) {
					t.Fatalf("%v at operation %d: version %d is wrong, with %d of %d acknowledged writes", fault, n, version, count, acknowledged)
				}
			}
			if !struck && len(transactions) >= writes {
				t.Errorf("none of %d transactions were merged", len(transactions))
			}
		}
	}
}

func smallJournal(t testing.TB) (*Journal, []byte) {
	j := (&Folder{path: t.TempDir(), disk: disk.OS{}}).NewJournal("j")
	defer j.Close()
	err := errors.Join(j.Append(changesOf(Change{Row: "a"}, Change{Row: "b"}), nil), j.Append(changesOf(Change{"a", true}), map[string]int64{"w": 1}))
	data, _ := os.ReadFile(j.writer.path)
	if err != nil || len(data) == 0 {
		t.Fatal(err)
	}
	return j, data
}

func TestJournalTellsDamageFromATear(t *testing.T) {
	j, data := smallJournal(t)
	versionOf := func(data []byte) (int64, error) {
		read := j.folder.NewJournal("j")
		_, err := read.recover(bytes.NewReader(data), int64(len(data)))
		return read.Version(), err
	}
	for at := range len(data) - headerBytes {
		changed := slices.Clone(data)
		changed[at] ^= 1
		if _, err := versionOf(changed); !errors.Is(err, ErrDamaged) {
			t.Errorf("a wrong bit in byte %d gave %v", at, err)
		}
		if version, err := versionOf(data[:at]); err != nil || version > 1 {
			t.Errorf("the first %d bytes gave version %d and %v", at, version, err)
		}
	}
}

func FuzzJournalChanges(f *testing.F) {
	f.Add([]byte("\x02a\x05bc"))
	f.Fuzz(func(t *testing.T, payload []byte) {
		if changes, err := decodeChanges(nil, payload); err == nil && len(changes) > len(payload) {
			t.Errorf("%d bytes gave %d changes", len(payload), len(changes))
		}
	})
}

func TestLargeJournalTakesTransactionsWhileItIsCompacted(t *testing.T) {
	folder, err := Open(disk.OS{}, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer folder.Close()
	j, large, held := folder.NewJournal("a"), Change{Row: strings.Repeat(".", backgroundBytes)}, make(chan struct{})
	blocked := func(changes Changes) Changes {
		<-held
		return netted(changes)
	}
	err = errors.Join(j.Append(changesOf(large), nil), countUp(j), j.Compact(nil, blocked))
	for j.compaction != nil { // the first, which has only the large row
		err = errors.Join(err, j.Compact(nil, blocked))
	}
	for j.size < 2*j.compactedSize+slackBytes {
		err = errors.Join(err, countUp(j))
	}
	before := j.size
	err = errors.Join(err, j.Compact([]int64{5}, blocked), countUp(j), countUp(j))
	close(held)
	<-j.compaction.done
	err = errors.Join(err, countUp(j))
	j.Close()
	reopened, transactions, openErr := reopen(folder, "a")
	if err := errors.Join(err, openErr); err != nil {
		t.Fatal(err)
	}
	defer reopened.Close()
	n := j.Marker("counter")
	if len(transactions) != 5 || j.size >= before || reopened.Marker("counter") != n ||
		!slices.Equal(rowsThrough(transactions, 5), []Change{large, {Row: counterRow(4)}}) ||
		!slices.Equal(rowsThrough(transactions, n+1), []Change{large, {Row: counterRow(n)}}) {
		t.Errorf("%d transactions in %d bytes, with the marker %d of %d", len(transactions), j.size, reopened.Marker("counter"), n)
	}
}
