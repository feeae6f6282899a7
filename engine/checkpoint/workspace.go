package checkpoint

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/disk"
	"github.com/streamsql/streamsql/engine/xslices"
)

// A workspace is a folder of checkpoints that also has the definitions of its jobs, and a Journal for each table in memory.

// DefinitionsName is the file that makes a folder a workspace.
const DefinitionsName = "workspace.sql"

var workspaceDocument = documentFormat{kind: "workspace", comment: "-- ", version: 1}

// OpenWorkspace is Open for a workspace. It also returns what WriteDefinitions was last given.
func OpenWorkspace(d disk.FS, path string) (_ *Folder, definitions []byte, err error) {
	f, err := openAs(d, path, workspaceDocument.kind)
	if err != nil {
		return nil, nil, err
	}
	if definitions, err = workspaceDocument.read(filepath.Join(path, DefinitionsName)); errors.Is(err, fs.ErrNotExist) {
		err = f.becomeWorkspace()
	} else if err == nil {
		err = failed(d.SyncFolder(path)) // the last run may have been killed before it could
	}
	if err != nil {
		return nil, nil, errors.Join(err, f.Close())
	}
	return f, definitions, nil
}

func (f *Folder) becomeWorkspace() error {
	entries, err := os.ReadDir(f.path)
	if err != nil {
		return failed(err)
	}
	switch {
	case slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return strings.HasPrefix(e.Name(), journalPrefix) }):
		return damaged(filepath.Join(f.path, DefinitionsName), "it is missing")
	case slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.IsDir() && e.Name() != "lost+found" }):
		return fmt.Errorf("%s has checkpoints and no %s, so it is not a workspace; give it to --checkpoint, or choose a new folder", f.path, DefinitionsName)
	}
	return f.WriteDefinitions(nil)
}

// WriteDefinitions replaces a workspace's definitions durably. After an error, either version may be there.
func (f *Folder) WriteDefinitions(text []byte) error {
	return workspaceDocument.write(f.disk, filepath.Join(f.path, DefinitionsName), text)
}

// Prune removes all of a workspace's jobs and journals but those named. None of the others may be in use.
func (f *Folder) Prune(jobs, journals []string) error {
	entries, err := os.ReadDir(f.path)
	for _, e := range entries {
		journal, isJournal := strings.CutPrefix(strings.TrimSuffix(e.Name(), draftSuffix), journalPrefix)
		switch path := filepath.Join(f.path, e.Name()); {
		case err != nil:
		case e.IsDir() && !slices.Contains(xslices.Map(jobs, folderName), e.Name()):
			err = f.removeJob(path)
		case !e.IsDir() && isJournal && !slices.Contains(journals, journal):
			err = f.disk.Remove(path)
		}
	}
	return failed(err)
}

// removeJob leaves alone a folder that has no manifest, and removes that last.
func (f *Folder) removeJob(dir string) error {
	entries, _ := os.ReadDir(dir) // one that cannot be read, such as lost+found, is no job's
	isManifest := func(e fs.DirEntry) bool { return strings.TrimSuffix(e.Name(), draftSuffix) == manifestName }
	if !slices.ContainsFunc(entries, isManifest) {
		return nil
	}
	for _, manifests := range []bool{false, true} {
		for _, e := range xslices.Filter(entries, func(e fs.DirEntry) bool { return isManifest(e) == manifests }) {
			if err := f.disk.Remove(filepath.Join(dir, e.Name())); err != nil {
				return err
			}
		}
		if err := f.disk.SyncFolder(dir); err != nil {
			return err
		}
	}
	return f.disk.Remove(dir)
}

// Peek returns the folder as Inspect would, for reading jobs that may be running.
func (f *Folder) Peek() *Folder { return &Folder{path: f.path} }

// offsetsIn returns the offsets in a partition at which any job's checkpoint or logged batches end. A damaged job has no use for any.
func (f *Folder) offsetsIn(partition string) (offsets []int64) {
	note := func(marks []engine.Mark) {
		for _, m := range marks {
			if m.Partition == partition {
				offsets = append(offsets, m.Offset)
			}
		}
	}
	reads := func(in Input) bool {
		return slices.ContainsFunc(in.Marks, func(m engine.Mark) bool { return m.Partition == partition })
	}
	entries, _ := os.ReadDir(f.path)
	for _, e := range entries {
		j := &Job{dir: filepath.Join(f.path, e.Name())}
		if m, _ := readManifest(j.dir); m == nil || !slices.ContainsFunc(m.Inputs, reads) || j.readConsistently(func() error { return nil }) != nil || j.saved == nil {
			continue
		}
		for _, in := range j.saved.Inputs {
			note(in.Marks)
		}
		for _, batch := range j.logged {
			for _, cut := range batch.Cuts {
				note(cut.Ends)
			}
		}
	}
	return offsets
}
