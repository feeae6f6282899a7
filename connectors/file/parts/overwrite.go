package parts

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
)

// checkOverwrite refuses, before a query's first run, what it may not overwrite.
func (s *Sink) checkOverwrite() error {
	switch {
	case s.File != "":
		if _, err := s.visible.size(s.File); err == nil && !s.Overwrite {
			return s.errorf("already exists; choose another name, or replace it with %s", s.HowToOverwrite)
		}
	case s.Overwrite && s.Endless:
		return s.errorf("an endless query cannot overwrite a folder; add to it, or choose a new one")
	case s.Overwrite && s.Partitioning == nil:
		return s.checkOnlyParts("")
	}
	return nil
}

func (s *Sink) checkOnlyParts(folder string) error {
	_, other, err := s.partsIn(folder)
	if other != "" {
		return s.errorf("will not be overwritten, since %s is not one of its parts; move that away, or choose another folder", strings.TrimSuffix(s.Shown, "/")+"/"+other)
	}
	return err
}

// partsIn lists a folder, and names something else in it that a reader would see, if there is any.
func (s *Sink) partsIn(folder string) (parts []string, other string, err error) {
	names, err := s.visible.list(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, "", nil
	}
	for _, entry := range names {
		switch name, isFolder := strings.CutSuffix(entry, "/"); {
		case strings.HasPrefix(name, partPrefix) && !isFolder:
			parts = append(parts, filepath.Join(folder, name))
		case name == "", name[0] != '.' && (name[0] != '_' || strings.Contains(name, "=")):
			other = filepath.Join(folder, name)
		}
	}
	return parts, other, s.failed(err)
}

// findStale notes the parts that a whole result replaces, before any of it shows.
// As in Flink, a partition that it has no rows for is left alone.
func (s *Sink) findStale() error {
	if !s.Overwrite || s.File != "" {
		return nil
	}
	replaced := folders{}
	if s.Partitioning == nil {
		replaced[""] = true
	}
	for _, d := range s.pending {
		replaced[folderOf(d.Target)] = true
	}
	for _, folder := range replaced.sorted() {
		parts, _, err := s.partsIn(folder)
		if err != nil {
			return err
		}
		s.ready.Stale = append(s.ready.Stale, parts...)
	}
	return nil
}
