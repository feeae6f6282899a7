package parts

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/streamsql/streamsql/engine"
)

// renameSet is a change to the visible files. Applying it again does no harm.
type renameSet struct {
	Drafts []pendingFile `json:"drafts,omitempty"`
	// Stale are the parts to remove, once the new ones are there.
	Stale []string `json:"stale,omitempty"`
}

type pendingFile struct {
	Name     string `json:"name"`
	Target   string `json:"target"`
	Size     int64  `json:"size"`
	Replaces bool   `json:"replaces,omitempty"`
	// maybePublished is set once anyone has tried to publish it.
	maybePublished bool
	firstBatch     int64 // as in an inProgressFile
}

// FirstWithheld implements engine.DelayedPublisher.
func (s *Sink) FirstWithheld() int64 {
	if !s.Endless && !s.Ended {
		return 1
	}
	first := int64(engine.NoneWithheld)
	if i := slices.IndexFunc(s.open, func(d *inProgressFile) bool { return s.byFolder[folderOf(d.target)] == d }); i >= 0 { // publishCommitted leaves finished ones in open
		first = s.open[i].firstBatch
	}
	for _, d := range slices.Concat(s.pending, s.ready.Drafts) {
		first = min(first, d.firstBatch)
	}
	return first
}

// Publish implements engine.StagingSink.
func (s *Sink) Publish() error {
	if err := s.visible.publish(s.ready.Drafts); err != nil {
		return err
	}
	if err := s.visible.remove(s.ready.Stale); err != nil {
		return s.failed(err)
	}
	for _, t := range s.deletable {
		t.discard()
	}
	s.ready, s.deletable = renameSet{}, nil
	return nil
}

// publish takes a file that is gone to have been renamed by an earlier attempt.
func (c localFolder) publish(drafts []pendingFile) error {
	var hidden []pendingFile
	needed, changed := folders{}, folders{}
	for _, d := range drafts {
		changed["."], changed[filepath.Dir(d.Target)] = true, true
		if _, err := os.Lstat(c.path(d.Name)); errors.Is(err, fs.ErrNotExist) && d.maybePublished {
			continue
		}
		hidden = append(hidden, d)
		for folder := filepath.Dir(d.Target); folder != "."; folder = filepath.Dir(folder) {
			needed[folder] = true
		}
	}
	if err := c.makeFolders(needed); err != nil {
		return c.failed(err)
	}
	for i := range drafts {
		drafts[i].maybePublished = true
	}
	for _, d := range hidden {
		if err := c.rename(d); err != nil {
			return err
		}
	}
	return c.failed(c.syncFolders(changed))
}

func (c localFolder) rename(d pendingFile) error {
	from, to := c.path(d.Name), c.path(d.Target)
	if c.File != "" && !d.Replaces {
		// Unlike a rename, a link fails if the name is taken. But not every file
		// system has links, and recovery could not tell whether one had been made.
		if !c.Checkpointed && c.Disk.Link(from, to) == nil {
			return nil
		}
		if _, err := os.Lstat(to); !errors.Is(err, fs.ErrNotExist) {
			return c.errAppeared()
		}
	}
	return c.failed(c.Disk.Rename(from, to))
}

func (c localFolder) remove(stale []string) error {
	changed := folders{}
	for _, part := range stale {
		if err := c.Disk.Remove(c.path(part)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		changed[filepath.Dir(part)] = true
	}
	return c.syncFolders(changed)
}

// folders is a set of paths from the sink's folder.
type folders map[string]bool

func (f folders) sorted() []string { return slices.Sorted(maps.Keys(f)) }

func (c localFolder) makeFolders(needed folders) error {
	parents := folders{}
	for _, folder := range needed.sorted() {
		if err := c.Disk.Mkdir(c.path(folder), 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		parents[filepath.Dir(folder)] = true
	}
	return c.syncFolders(parents)
}

func (c localFolder) syncFolders(changed folders) error {
	return inParallel(changed.sorted(), func(folder string) error {
		if err := c.Disk.SyncFolder(c.path(folder)); !errors.Is(err, fs.ErrNotExist) { // a consumer may take it away
			return err
		}
		return nil
	})
}
