package checkpoint

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/disk"
)

// A job's files. Batch logs, state files and spill files take their numbers from one count.
const (
	manifestName = "manifest"
	logPrefix    = "log-"
	statePrefix  = "state-"
	spillPrefix  = "spill-"
	outputPrefix = "output-"
)

// Job is one query's checkpoint and log, as they were when it was opened.
type Job struct {
	name, dir string
	disk      disk.FS // nil if it is only being inspected

	saved  *Manifest
	logged []engine.Entry
	// maybeUnsynced are the entries of the last frame, whose sync may have failed.
	maybeUnsynced []engine.Entry
	lastFile      atomic.Int64
}

// Saved returns the last checkpoint, or nil if the job is new. It must not be changed.
func (j *Job) Saved() *Manifest { return j.saved }

// Logged returns the batches that began after the last checkpoint.
func (j *Job) Logged() []engine.Entry { return j.logged }

// Dir returns the job's folder, which is made when the job first starts.
func (j *Job) Dir() string { return j.dir }

// Verify reads all state, and fails if any of it is damaged.
func (j *Job) Verify() error {
	return j.readConsistently(func() error {
		if j.saved == nil {
			return nil
		}
		for _, s := range j.saved.States {
			if err := j.readState(s, func(int, []byte) error { return nil }); err != nil {
				return err
			}
		}
		return nil
	})
}

// readConsistently reads the job and calls check. If the job is only being inspected, and
// the process that runs it has replaced files meanwhile, an error is no damage and it reads again.
func (j *Job) readConsistently(check func() error) error {
	for {
		err := j.read()
		if err == nil {
			err = check()
		}
		if err == nil || j.disk != nil || j.saved == nil {
			return err
		}
		if now, _ := readManifest(j.dir); now == nil || now.Log == j.saved.Log {
			return err
		}
	}
}

func (j *Job) read() (err error) {
	j.logged, j.maybeUnsynced = nil, nil
	if j.saved, err = readManifest(j.dir); err != nil {
		return err
	}
	logs, states, err := j.files()
	switch {
	case err != nil:
		return err
	case j.saved == nil && len(logs)+len(states) > 0:
		return damaged(filepath.Join(j.dir, manifestName), "it is missing")
	case j.saved == nil:
		return nil
	}
	j.lastFile.Store(slices.Max(slices.Concat(logs, states, []int64{j.saved.Log})))
	for _, number := range logs {
		if number >= j.saved.Log {
			if err := j.readLogged(j.path(logPrefix, number)); err != nil {
				return err
			}
		}
	}
	return nil
}

// readLogged adds a file's entries. One whose number is already known adds its cuts to that batch.
func (j *Job) readLogged(path string) error {
	frames, err := readLog(path)
	for _, entries := range frames {
		for _, e := range entries {
			if next := j.saved.Batch + int64(len(j.logged)) + 1; e.Number > next {
				return damaged(path, "it goes on with batch %d, and batch %d is missing", e.Number, next)
			} else if e.Number == next {
				j.logged = append(j.logged, e)
			} else if e.Number > j.saved.Batch { // see operatorLog
				known := &j.logged[e.Number-j.saved.Batch-1]
				known.Cuts = slices.Concat(known.Cuts, e.Cuts)
			}
		}
		j.maybeUnsynced = entries
	}
	return err
}

// files returns the numbers of the job's logs, in order, and of its state and spill files.
func (j *Job) files() (logs, states []int64, err error) {
	entries, err := os.ReadDir(j.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, failed(err)
	}
	for _, e := range entries {
		if number, ok := fileNumber(e.Name(), logPrefix); ok {
			logs = append(logs, number)
		} else if number, ok := fileNumber(e.Name(), statePrefix); ok {
			states = append(states, number)
		} else if number, ok := fileNumber(e.Name(), spillPrefix); ok {
			states = append(states, number)
		}
	}
	slices.Sort(logs)
	return logs, states, nil
}

func fileNumber(file, prefix string) (int64, bool) {
	digits, ok := strings.CutPrefix(file, prefix)
	number, err := strconv.ParseInt(digits, 10, 64)
	return number, ok && err == nil
}

func (j *Job) path(prefix string, number int64) string {
	return filepath.Join(j.dir, prefix+strconv.FormatInt(number, 10))
}

func (j *Job) newFileNumber() int64 { return j.lastFile.Add(1) }

// commit makes a manifest the job's, and then removes the files that it has no use for.
func (j *Job) commit(m *Manifest) error {
	text, err := json.MarshalIndent(m, "", " ")
	if err != nil {
		return err
	}
	if err := writeDocument(j.disk, filepath.Join(j.dir, manifestName), append(text, '\n')); err != nil {
		return err
	}
	entries, err := os.ReadDir(j.dir)
	for _, e := range entries {
		if err == nil && m.supersedes(e.Name()) {
			err = j.disk.Remove(filepath.Join(j.dir, e.Name()))
		}
	}
	return failed(err)
}

// supersedes reports whether a job's file is a log or a state that the manifest has no use for.
func (m *Manifest) supersedes(file string) bool {
	if number, ok := fileNumber(file, logPrefix); ok {
		return number < m.Log
	} else if number, ok := fileNumber(file, statePrefix); ok {
		return !slices.ContainsFunc(m.States, func(s State) bool { return s.File == number })
	} else if number, ok := fileNumber(file, spillPrefix); ok { // one with a later number has been made since
		return number < m.Log && !slices.ContainsFunc(m.States, func(s State) bool { return s.Spill == number })
	}
	return strings.HasPrefix(file, outputPrefix) && !slices.ContainsFunc(m.Outputs, func(o Output) bool { return o.Log.File == file })
}

// readManifest returns nil if a job's folder has none.
func readManifest(dir string) (*Manifest, error) {
	path := filepath.Join(dir, manifestName)
	text, err := readDocument(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var m Manifest
	if err := json.Unmarshal(text, &m); err != nil {
		return nil, damaged(path, "%v", err)
	}
	return &m, nil
}

func shortHash(s string) string { return fmt.Sprintf("%012x", xxh3.HashString(s)>>16) }
