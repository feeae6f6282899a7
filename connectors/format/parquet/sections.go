package parquet

import "github.com/streamsql/streamsql/connectors/format"

// Sections implements format.Selective. Each has the wanted column chunks of a row group that the filters let through.
func (s *scan) Sections() (sections []format.Section) {
	for i := range s.footer.RowGroups {
		group := &s.footer.RowGroups[i]
		if s.excludes(group) {
			continue
		}
		section := format.Section{Skipped: func() bool { _, excluded := s.excludedNow(group); return excluded }}
		for _, leaf := range s.leaves {
			if pages, err := openPages(s.file, &group.Columns[leaf.index]); err == nil { // the reader reports any error
				section.Ranges = append(section.Ranges, format.ByteRange{From: pages.at, To: pages.end})
			}
		}
		sections = append(sections, section)
	}
	return sections
}
