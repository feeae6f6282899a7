package prometheus

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/streamsql/streamsql/connectors/pending"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/engine/variant"
)

// A row is encoded as its labels and then its gauges, all as text. These bytes, which UTF-8 never has, part them.
const (
	endOfField  = "\xff"
	endOfLabels = "\xfe"
)

// sink keeps a job's result as of its last batch. Its series are served while the job runs, and after that only if its input has ended.
type sink struct {
	label          string
	zone           *time.Location
	dropped, stale func() bool // as in connectors.Env
	key            []int
	labels         []string // the names of key
	gauges         []gauge
	limit          int
	pending        pending.Batch

	mu        sync.Mutex
	rows      map[string]series // by their labels
	ended     bool
	withdrawn bool
}

type gauge struct {
	column int
	name   string
	desc   *prometheus.Desc
}

// series is one row's gauges, encoded.
type series string

func isGauge(k column.Kind) bool {
	return k.IsNumeric() || k.IsTimestamp() || k == column.Boolean || k == column.Interval || k == column.Variant
}

func (s *sink) NewWriter() engine.Writer {
	return s.pending.NewWriter(func(dst []byte, c *column.Chunk, row int) ([]byte, error) {
		for _, i := range s.key {
			dst = append(s.appendLabel(dst, c.Columns[i], row), endOfField...)
		}
		dst = append(dst, endOfLabels...)
		for _, g := range s.gauges {
			value, ok, err := valueOf(c.Columns[g.column], row)
			if err != nil {
				return nil, fmt.Errorf("%s: %s %w", s.label, g.name, err)
			} else if ok {
				dst = strconv.AppendFloat(dst, value, 'g', -1, 64)
			}
			dst = append(dst, endOfField...)
		}
		return dst, nil
	})
}

// appendLabel spells values that differ so that their labels differ too, since two rows cannot share a series. So text is quoted
// if it could be taken for another value. So is text that is not UTF-8, for which Prometheus would refuse the whole scrape.
func (s *sink) appendLabel(dst []byte, v *column.Vector, row int) []byte {
	start, kind := len(dst), v.Type.Kind
	if v.IsNull(row) {
		return append(dst, "NULL"...)
	} else if kind == column.Array || kind == column.Map || kind == column.Row {
		return text.JSON{Zone: s.zone}.Append(dst, v, row)
	}
	dst = text.Readable{Zone: s.zone}.Append(dst, v, row)
	label := dst[start:]
	looksTyped := kind == column.Variant && variant.Value(v.Strings[row]).Class() == variant.Text && json.Valid(label)
	if looksTyped || string(label) == "NULL" || bytes.HasPrefix(label, []byte(`"`)) || !utf8.Valid(label) {
		return strconv.AppendQuote(dst[:start], string(label))
	}
	return dst
}

// valueOf returns a gauge's value, or false for NULL. Times are in seconds, as is the custom.
func valueOf(v *column.Vector, row int) (_ float64, ok bool, _ error) {
	switch kind := v.Type.Kind; {
	case v.IsNull(row):
		return 0, false, nil
	case kind.IsTimestamp(), kind == column.Interval:
		return float64(v.Ints[row]) / 1e6, true, nil
	}
	spelt := string(text.Append(nil, v, row, time.UTC))
	if strings.EqualFold(spelt, "true") {
		return 1, true, nil
	} else if strings.EqualFold(spelt, "false") {
		return 0, true, nil
	}
	value, err := strconv.ParseFloat(spelt, 64)
	if err != nil {
		return 0, false, fmt.Errorf("must be a number, and is %.40q; use TRY_CAST, or make it a label", spelt)
	}
	return value, true, nil
}

// Commit changes all rows at once, so that a scrape sees the result of a whole batch.
func (s *sink) Commit(b *engine.Batch) error {
	defer s.pending.Reset()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, change := range s.pending.Changes(nil) {
		if labels, values, _ := strings.Cut(string(change.Payload()), endOfLabels); change.Removes() {
			delete(s.rows, labels)
		} else {
			s.rows[labels] = series(values)
		}
	}
	if count := len(s.rows) * len(s.gauges); count > s.limit {
		s.withdrawn = true
		return fmt.Errorf("%s has %s series, and max-series is %s; group by columns with fewer values, keep the largest with ORDER BY and LIMIT, or raise that option",
			s.label, humanize.Comma(int64(count)), humanize.Comma(int64(s.limit)))
	}
	s.ended = b.Final
	return nil
}

func (s *sink) Close(failure error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.withdrawn = failure != nil || !s.ended
	return nil
}
