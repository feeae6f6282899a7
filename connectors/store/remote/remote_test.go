package remote

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"testing"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/format"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
)

// memory is a Service whose objects all have one content. It records the ranges that it is asked for.
type memory struct {
	Service
	content []byte
	failure error

	mu    sync.Mutex
	asked []format.ByteRange
}

func (m *memory) Get(_ context.Context, _ Object, offset int64, data []byte) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.asked = append(m.asked, format.ByteRange{From: offset, To: offset + int64(copy(data, m.content[offset:]))})
	return m.failure
}

func open(t *testing.T, size int) (*memory, *Reader) {
	m := &memory{content: make([]byte, size)}
	_, _ = rand.NewChaCha8([32]byte{}).Read(m.content)
	return m, NewClient(connectors.Env{Context: t.Context()}, "table", m).Open(Object{Size: int64(size)})
}

func section(bounds ...int64) (s format.Section) {
	for pair := range slices.Chunk(bounds, 2) {
		s.Ranges = append(s.Ranges, format.ByteRange{From: pair[0], To: pair[1]})
	}
	return s
}

func TestRangesAreMergedSplitAndFetchedUnasked(t *testing.T) {
	const mb = 1 << 20
	m, r := open(t, 20*mb)
	p := NewPrefetcher(r)
	skipped := section(17*mb, 18*mb)
	skipped.Skipped = func() bool { return true }
	s := p.Stream(r.Object, func() []format.Section {
		return []format.Section{section(500, 900, 0, 100, 50, 60), section(1000, 2000, 5*mb, 9*mb), skipped}
	})
	s.Begin()
	p.Expect([]*Stream{s})
	p.running.Wait()
	slices.SortFunc(m.asked, func(a, b format.ByteRange) int { return int(a.From - b.From) })
	if want := section(0, 2000, 5*mb, 8*mb, 8*mb, 9*mb).Ranges; !slices.Equal(m.asked, want) {
		t.Errorf("asked for %v, want %v", m.asked, want)
	}
	p.Close()
}

func TestScanFetchesEachByteOnceInBoundedMemory(t *testing.T) {
	m, r := open(t, 5*PieceBytes)
	p := NewPrefetcher(r)
	defer p.Close()
	p.capacity = firstWindow
	s := p.Stream(r.Object, func() []format.Section { return []format.Section{section(0, r.Size)} })
	s.Begin()
	p.Expect([]*Stream{s})
	if !bytes.Equal(st.Must(io.ReadAll(io.NewSectionReader(s, 0, r.Size))), m.content) || len(m.asked) != 5 || p.held > p.capacity {
		t.Errorf("%d requests left %d bytes held", len(m.asked), p.held)
	}
}

// Whatever was foreseen, dropped or closed, every read gets the object's bytes.
func TestReadsAreRightWhateverThePlan(t *testing.T) {
	m, r := open(t, 3*PieceBytes)
	for seed := range uint64(4) {
		dice, p := rand.New(rand.NewPCG(seed, 0)), NewPrefetcher(r)
		p.capacity = 1 + dice.Int64N(r.Size)
		var streams []*Stream
		for range 3 {
			var sections []format.Section
			for range dice.IntN(8) {
				from := dice.Int64N(r.Size)
				sections = append(sections, section(from, min(from+dice.Int64N(2*PieceBytes), r.Size)))
			}
			streams = append(streams, p.Stream(r.Object, func() []format.Section { return sections }))
		}
		var reading sync.WaitGroup
		for range 30 {
			s, offset, data := streams[dice.IntN(3)], dice.Int64N(r.Size), make([]byte, dice.IntN(1<<dice.IntN(22)))
			reading.Go(func() {
				want := m.content[offset:min(offset+int64(len(data)), r.Size)]
				if n, err := s.ReadAt(data, offset); !bytes.Equal(data[:n], want) || (err != nil) != (n < len(data)) {
					t.Errorf("seed %d: read %d of %d bytes at %d, with error %v", seed, n, len(data), offset, err)
				}
			})
			[]func(){s.Begin, s.Begin, func() { p.Expect(streams) }, func() { p.Expect(streams[1:]) }, streams[0].Close}[dice.IntN(5)]()
		}
		reading.Wait()
		for _, s := range streams {
			s.Close()
		}
		if p.Close(); p.held != 0 || p.ahead != 0 {
			t.Errorf("seed %d: %d bytes are still held, and %d ahead", seed, p.held, p.ahead)
		}
	}
}

func TestFailureOfAPeekIsKept(t *testing.T) {
	m, r := open(t, 10)
	m.failure = ErrChanged
	_, _ = r.ReadAt(make([]byte, 1), 0)
	m.failure = nil
	if _, err := r.ReadAt(make([]byte, 1), 0); !errors.Is(err, ErrChanged) {
		t.Errorf("got %v", err)
	}
}

func TestAnswerMustBeTheRange(t *testing.T) {
	for contentRange, want := range map[string]string{"bytes 2-3/9": "", "bytes 2-3/10": "replaced", "bytes 0-1/9": "other bytes", "": "other bytes"} {
		header := http.Header{"Content-Range": {contentRange}, "Content-Length": {"2"}}
		st.WantError(t, ReadRange(Object{Size: 9}, 2, make([]byte, 2), "", header, bytes.NewReader([]byte("ab"))), want)
	}
}

// It calls only the check, and so opens no connection.
func TestMetadataAddressesAreRefused(t *testing.T) {
	for host, refused := range map[string]bool{
		"169.254.169.254": true, "::ffff:169.254.169.254": true, "169.254.170.2": true, "fd00:ec2::254%eth0": true, "127.0.0.1": false, "example.com": false,
	} {
		if err := refuseMetadata(host); (err != nil) != refused {
			t.Errorf("%s: got %v", host, err)
		}
	}
}
