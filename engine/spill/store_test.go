package spill

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/streamsql/streamsql/engine/state"
)

// memoryFile is an engine.SpillFile on a disk that is full at room bytes, if that is set.
type memoryFile struct {
	data []byte
	room int
}

func (m *memoryFile) ReadAt(p []byte, at int64) (int, error) {
	if int(at)+len(p) > len(m.data) {
		return 0, io.EOF
	}
	return copy(p, m.data[at:]), nil
}

func (m *memoryFile) WriteAt(p []byte, at int64) (int, error) {
	if m.room > 0 && int(at)+len(p) > m.room {
		return 0, syscall.ENOSPC
	}
	m.data = state.Grown(m.data, int(at)+len(p))
	return copy(m.data[at:], p), nil
}

func (*memoryFile) Sync() error  { return nil }
func (*memoryFile) Close() error { return nil }

// value is what a store is to have for a code.
type value struct {
	records string
	due     int64
}

// modelled is a store, and the map that it must equal.
type modelled struct {
	*testing.T
	random *rand.Rand
	codes  []uint32
	disk   *memoryFile
	file   *File
	store  store
	set    workingSet
	want   map[uint32]value
	now    int64
}

func newModelled(t *testing.T, seed uint64) *modelled {
	m := &modelled{T: t, random: rand.New(rand.NewPCG(seed, 0)), codes: []uint32{0, allCodes.last}, disk: new(memoryFile), want: map[uint32]value{}}
	for range 1 << m.random.IntN(13) {
		m.codes = append(m.codes, m.random.Uint32())
	}
	m.file = newFile(m.disk, "DIR")
	return m
}

func (m *modelled) someCodes(within codeRange) (codes []uint32) {
	for range m.random.IntN(1 + len(m.codes)>>m.random.IntN(6)) {
		if code := m.codes[m.random.IntN(len(m.codes))]; within.has(code) {
			codes = append(codes, code)
		}
	}
	return codes
}

func (m *modelled) newValue() value {
	v := value{string(binary.AppendUvarint(nil, m.random.Uint64())), state.Never}
	if m.random.IntN(200) == 0 {
		v.records = strings.Repeat(v.records, blockBytes/4)
	}
	if m.random.IntN(3) == 0 {
		v.due = m.now + m.random.Int64N(10)
	}
	return v
}

// batch runs two slices, as a worker does.
func (m *modelled) batch() error {
	m.now += m.random.Int64N(2)
	w, middle := &runWriter{Writer: Writer{File: m.file}}, m.random.Uint32N(allCodes.last)
	if err := m.store.readIndexes(m.file); err != nil {
		return err
	}
	for _, codes := range []codeRange{{0, middle}, {middle + 1, allCodes.last}} {
		if err := m.fetch(codes, m.random.IntN(10) == 0); err != nil {
			return err
		}
		if err := m.set.writeBack(&m.store, m.change(codes), w); err != nil {
			return err
		}
	}
	r, err := w.finish()
	if err == nil {
		err = m.store.add(r, w, m.random.IntN(state.KeyGroups))
	}
	m.store.trimIndexes(m.random.Int64N(1 << 11))
	return err
}

// fetch checks what the store has for some codes, and for those that are due or for all.
func (m *modelled) fetch(codes codeRange, all bool) error {
	m.set.reset()
	if err := m.set.wantDue(m.file, &m.store, codes, state.Times{m.now, state.NoHorizons[1]}, all); err != nil {
		return err
	}
	asked := m.someCodes(codes)
	for _, code := range asked {
		m.set.want(code)
	}
	if err := m.set.fetch(m.file, &m.store); err != nil {
		return err
	}
	for i, word := range m.set.wanted {
		if code := uint32(word >> 32); string(m.set.records(i)) != m.want[code].records || !codes.has(code) {
			m.Fatalf("code %d of %v has %q, want %q", code, codes, m.set.records(i), m.want[code].records)
		}
	}
	for code, v := range m.want {
		if codes.has(code) && (all || v.due < m.now) {
			asked = append(asked, code)
		}
	}
	for _, code := range asked {
		if !m.fetched(code) {
			m.Fatalf("code %d, with %+v, was not fetched at time %d", code, m.want[code], m.now)
		}
	}
	return nil
}

func (m *modelled) fetched(code uint32) bool {
	i, _ := slices.BinarySearch(m.set.wanted, uint64(code)<<32)
	return i < len(m.set.wanted) && uint32(m.set.wanted[i]>>32) == code
}

// change keeps, replaces or removes each value that was fetched, and appends to some that were not.
func (m *modelled) change(codes codeRange) *state.Export {
	var exported state.Export
	export := func(code uint32, v value) { exported.Append([]byte(v.records), code, state.Times{v.due, state.Never}) }
	for _, word := range slices.Backward(m.set.wanted) {
		code := uint32(word >> 32)
		switch choice := m.random.IntN(3); {
		case choice == 0:
			delete(m.want, code)
		case choice == 1 || m.want[code].due < m.now:
			m.want[code] = m.newValue()
		}
		if v, ok := m.want[code]; ok {
			export(code, v)
		}
	}
	for _, code := range m.someCodes(codes) {
		if added := m.newValue(); !m.fetched(code) {
			export(code, added)
			if old, ok := m.want[code]; ok {
				added = value{old.records + added.records, min(old.due, added.due)}
			}
			m.want[code] = added
		}
	}
	return &exported
}

// checkpoint returns a function that restarts from it.
func (m *modelled) checkpoint() (restart func()) {
	m.file.beginEpoch()
	runs, err := json.Marshal(m.store.runs)
	m.must(err)
	saved, want, now := store{live: m.store.live, keys: m.store.keys}, maps.Clone(m.want), m.now
	return func() {
		m.store, m.want, m.now, m.file = saved, maps.Clone(want), now, newFile(m.disk, "DIR")
		m.must(json.Unmarshal(runs, &m.store.runs))
		for _, r := range m.store.runs {
			m.file.adopt(r.Extent)
		}
	}
}

func (m *modelled) must(err error) {
	if m.Helper(); err != nil {
		m.Fatal(err)
	}
}

func (m *modelled) checkAll() error {
	if err := m.store.readIndexes(m.file); err != nil {
		return err
	}
	return m.fetch(allCodes, true)
}

// checkSizes also finds pages that have leaked.
func (m *modelled) checkSizes() {
	var live, used int64
	for _, v := range m.want {
		live += int64(len(v.records))
	}
	for _, r := range m.store.runs {
		used += (r.Length + pageBytes - 1) / pageBytes * pageBytes
	}
	m.file.beginEpoch()
	m.file.beginEpoch()
	if m.store.live != live || m.file.Bytes() != used {
		m.Fatalf("%d bytes are live, want %d; pages take %d, want %d", m.store.live, live, m.file.Bytes(), used)
	}
}

func eachSeed(t *testing.T, seeds uint64, test func(*modelled)) {
	for seed := range seeds {
		t.Run("", func(t *testing.T) { test(newModelled(t, seed)) }) // which numbers them as their seeds
	}
}

// A crash may come before the latest checkpoint is durable, so the one before must still open.
func TestStoreEqualsAMapThroughRestarts(t *testing.T) {
	eachSeed(t, 40, func(m *modelled) {
		latest := m.checkpoint()
		durable := latest
		for range 40 {
			m.must(m.batch())
			switch m.random.IntN(12) {
			case 0, 1, 2:
				durable, latest = latest, m.checkpoint()
			case 3:
				durable = latest
				fallthrough
			case 4:
				latest = durable
				latest()
			}
		}
		m.must(m.checkAll())
		m.checkSizes()
	})
}

func TestFullDiskLeavesTheCheckpointUsable(t *testing.T) {
	eachSeed(t, 20, func(m *modelled) {
		for len(m.want) == 0 {
			m.must(m.batch())
		}
		restart := m.checkpoint()
		m.disk.room = len(m.disk.data)
		var err error
		for err == nil {
			err = m.batch()
		}
		if !errors.Is(err, syscall.ENOSPC) || !strings.Contains(err.Error(), "cannot be kept in DIR") {
			m.Fatal(err)
		}
		m.disk.room = 0
		restart()
		m.must(m.batch())
		m.must(m.checkAll())
	})
}

// Whatever happens to the file, blocks, filters and indexes give the right records or an error.
func FuzzDamagedRuns(f *testing.F) {
	for seed := range uint64(12) {
		f.Add(seed, uint32(seed*seed*7), []byte{byte(seed), 0, 0, 0x80}, seed%4 == 0)
	}
	f.Fuzz(func(t *testing.T, seed uint64, at uint32, damage []byte, truncate bool) {
		m := newModelled(t, seed)
		for len(m.want) == 0 || m.random.IntN(3) > 0 {
			m.must(m.batch())
		}
		m.checkpoint()()
		r := m.store.runs[m.random.IntN(len(m.store.runs))]
		offset := r.Spans[0][1]*pageBytes + int64(at)%min(r.Length, r.Spans[0][2]*pageBytes)
		if copy(m.disk.data[offset:], damage); truncate {
			m.disk.data = m.disk.data[:offset]
		}
		if err := m.checkAll(); err != nil && !strings.Contains(err.Error(), "is damaged") {
			t.Fatal(err)
		}
	})
}

func TestSortByCodeKeepsTiesInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for _, n := range []int{0, 1, 255, 256, 5000} {
		words := make([]uint64, n)
		for i := range words {
			words[i] = uint64(random.Uint32N(100)*0x9E3779B9)<<32 | uint64(i)
		}
		want := slices.Sorted(slices.Values(words))
		if got, _ := sortByCode(words, nil); !slices.Equal(got, want) {
			t.Errorf("%d words are out of order", n)
		}
	}
}
