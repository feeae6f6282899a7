package flinksql

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/fieldname"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/engine/xslices"
)

// sample is what the first lines of a source's files show. Flink's formats accept fewer
// spellings than ours, and silently read some of the others as NULL.
type sample struct {
	// header is the first row of CSV files, if that names the columns.
	header []string
	// looseTimes is set if Flink's format would not read some timestamp, zonedTimes
	// if a TIMESTAMP has an offset, and shortTimes if one has no seconds.
	looseTimes, zonedTimes, shortTimes bool
	// unreadable gives, by column, the reason why Flink cannot read it as it is read here.
	unreadable map[int]string
}

const copyFirst = "COPY the rows to a folder of JSON first"

// Examine looks at the first lines of each of a source's files, and says if Flink cannot read them at all.
func (s *Source) Examine(files [][]string) error {
	s.unreadable = map[int]string{}
	for _, lines := range files {
		var err error
		switch s.Definition.format() {
		case "csv":
			err = s.examineCSV(lines)
		case "json":
			err = s.examineJSON(lines)
		}
		if err != nil {
			return &Refusal{Subject: s.Definition.Written, Reason: err.Error() + "; " + copyFirst}
		}
	}
	return nil
}

func (s *Source) examineCSV(lines []string) error {
	columns, content := s.Describe().Columns, strings.Join(lines, "\n")+"\n"
	reader := csv.NewReader(strings.NewReader(content))
	reader.LazyQuotes, reader.FieldsPerRecord = true, -1
	if delimiter := s.Definition.option("csv.field-delimiter"); delimiter != "" {
		reader.Comma, _, _, _ = strconv.UnquoteChar(delimiter, 0)
	}
	for first := true; ; first = false {
		blank := strings.HasPrefix(content[reader.InputOffset():], "\n")
		if blank && len(columns)-s.Describe().Hidden > 1 && !s.Definition.ignoresErrors() {
			return errors.New("it fails on a blank line in CSV, and there is one here")
		}
		cells, err := reader.Read()
		if err != nil {
			return nil //nolint:nilerr // the sample has ended
		} else if first && s.takesForHeader(cells) {
			if err := s.setHeader(cells); err != nil {
				return err
			}
			continue
		}
		for i, cell := range cells[:min(len(cells), len(columns))] {
			line, at := reader.FieldPos(i)
			quoted := strings.HasPrefix(lines[line-1][at-1:], `"`)
			if quoted && cell == s.Definition.option("csv.null-literal") && columns[i].Type.Kind == column.String {
				s.unreadable[i] = fmt.Sprintf("it takes %q in CSV for NULL, quotes or not; %s", cell, copyFirst)
			}
			s.examineValue(i, columns[i].Type, cell)
		}
	}
}

// takesForHeader reports whether the first row of a file is taken for a header here.
func (s *Source) takesForHeader(cells []string) bool {
	if given := s.Definition.option("csv.header"); given != "" {
		return strings.EqualFold(given, "true")
	}
	known := func(cell string) bool { return fieldname.Find(s.Describe().Columns, strings.TrimSpace(cell)) >= 0 }
	return slices.ContainsFunc(cells, known) && (s.Inferred || xslices.Every(cells, known))
}

func (s *Source) setHeader(cells []string) error {
	differs := s.header != nil && !slices.Equal(s.header, cells)
	for i, cell := range cells {
		at := fieldname.Find(s.Describe().Columns, strings.TrimSpace(cell))
		differs = differs || at >= 0 && at != i && !slices.Contains(cells[:i], cell)
	}
	if s.header = cells; differs {
		return errors.New("it takes CSV columns by position, and a header here has others, or another order")
	}
	return nil
}

func (s *Source) examineJSON(lines []string) error {
	info := s.Describe()
	columns := info.Columns[:len(info.Columns)-info.Hidden]
	for n, line := range lines {
		var record map[string]any
		err := json.Unmarshal([]byte(line), &record)
		if line = strings.TrimSpace(line); err != nil && n == 0 && line != "" && (line == "{" || line[0] == '[' || !s.Definition.ignoresErrors()) {
			return errors.New("it reads JSON only as one object a line")
		}
		for key, value := range record {
			if i := fieldname.Find(columns, key); i >= 0 {
				s.examineMember(i, columns[i], key, value)
			}
		}
	}
	return nil
}

func (s *Source) examineMember(within int, f column.Field, key string, value any) {
	if f.Name != key {
		s.unreadable[within] = fmt.Sprintf("it matches JSON keys in their exact case, and would miss %s; spell the name so, or %s", text.Quote(key), copyFirst)
	}
	s.examineValue(within, f.Type, value)
}

// examineValue checks a CSV cell or a JSON value. within is the index of the top-level column that it belongs to.
func (s *Source) examineValue(within int, t column.Type, value any) {
	switch value := value.(type) {
	case string:
		if t.Kind == column.Date || t.Kind.IsTimestamp() {
			s.examineTime(within, t.Kind, value)
		}
	case []any:
		for i := 0; i < len(value) && t.Kind == column.Array; i++ {
			s.examineValue(within, t.Fields[0].Type, value[i])
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if t.Kind == column.Map {
				s.examineValue(within, t.Fields[1].Type, value[key])
			} else if i := fieldname.Find(t.Fields, key); i >= 0 && t.Kind == column.Row {
				s.examineMember(within, t.Fields[i], key, value[key])
			}
		}
	}
}

// isoTime matches what parse can convert. Its groups are what precedes the time of day, the seconds and the offset.
var isoTime = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\d{4}-\d\d-\d\d(?:([ T])\d\d:\d\d(:\d\d(?:\.\d+)?)?( ?(?:Z|[+-]\d\d(?::?\d\d)?))?)?$`)
})

func (s *Source) examineTime(within int, kind column.Kind, value string) {
	parts := isoTime().FindStringSubmatch(value)
	if parts == nil || kind == column.Date && parts[1] != "" {
		_, dayFirst := text.NormalizeTime(nil, value, text.DayFirst)
		_, monthFirst := text.NormalizeTime(nil, value, text.MonthFirst)
		if dayFirst || monthFirst || text.IsISO(value) { // anything else is a bad record here too
			s.unreadable[within] = fmt.Sprintf("it cannot read %s as a %s; take the column as a STRING and use STRPTIME, or %s", text.Quote(value), kind, copyFirst)
		}
		return
	}
	separator, offset := " ", ""
	if strings.EqualFold(s.Definition.option("json.timestamp-format.standard"), "ISO-8601") {
		separator = "T"
	}
	if kind == column.TimestampLTZ {
		offset = "Z"
	}
	s.shortTimes = s.shortTimes || parts[1] != "" && parts[2] == ""
	s.zonedTimes = s.zonedTimes || kind == column.Timestamp && parts[3] != ""
	s.looseTimes = s.looseTimes || s.shortTimes || kind != column.Date && (parts[1] != separator || parts[3] != offset)
}
