package runtime

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/dustin/go-humanize/english"

	"github.com/streamsql/streamsql/engine/checkpoint"
	"github.com/streamsql/streamsql/engine/disk"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/repl/runtime/restart"
	"github.com/streamsql/streamsql/repl/runtime/workspace"
	"github.com/streamsql/streamsql/repl/setting"
)

// A workspace keeps the catalog and the jobs in a checkpoint folder. Three things are stored, each durable by itself:
//
//   - the definitions, in one file that is replaced whole;
//   - a journal for each table in memory, which jobs write as a transactional sink and read as a source that can be read again;
//   - each job's checkpoint.
//
// A definition is stored before its job writes anything, and files are removed only once no stored definition names them.
// Opening declares every object from what was stored, which reads no source, and then starts each job that can start.

// openWorkspace is a workspace that this process holds.
type openWorkspace struct {
	rt     *Runtime
	folder *checkpoint.Folder
	path   string // absolute
	// request is that of the jobs which the workspace starts by itself. No script waits for them, or fails with them.
	request Request

	// mu is held by each statement that may change the rest.
	mu      sync.Mutex
	entries []*entry // in the order in which they were first defined
	// stored is the file's content. It is nil after a write has failed, since either version may then be there.
	stored []byte
	// releasers has those of each job that this process has started, by its name.
	releasers map[string]checkpoint.Releasers
}

// entry is a definition, and what this process has made of it.
type entry struct {
	workspace.Definition
	object *Object // nil for an INSERT or a COPY
	job    *Job    // its latest, or nil
	// triedWith is its signature when its job last started, or failed to.
	triedWith string
}

// OpenWorkspace locks Config.Workspace, if there is one, and brings back all that it holds. It comes before any statement.
// A definition that cannot be brought back is no error: it stays defined, and the request's Results are told.
func (rt *Runtime) OpenWorkspace(ctx context.Context, request Request) error {
	dir := rt.config.Workspace
	if dir == "" {
		return nil
	}
	folder, script, err := checkpoint.OpenWorkspace(cmp.Or[disk.FS](rt.config.Disk, disk.OS{}), rt.Path(dir))
	if err != nil {
		return err
	}
	definitions, err := workspace.Decode(script)
	if err != nil {
		return errors.Join(fmt.Errorf("cannot read %s: %w", filepath.Join(dir, checkpoint.DefinitionsName), err), folder.Close())
	}
	request.Client = &Client{Stdin: request.Stdin, Stdout: request.Stdout, Display: request.Display, Interactive: request.Interactive, unattended: true}
	w := &openWorkspace{releasers: map[string]checkpoint.Releasers{}, rt: rt, folder: folder, request: request, stored: append([]byte{}, script...)}
	rt.workspace, rt.checkpoints = w, newCheckpoints(folder, dir)
	x := rt.Begin(ctx, request)
	w.path = x.absolute(dir)
	for _, d := range definitions {
		w.entries = append(w.entries, w.restore(x, d))
	}
	if err := rt.checkpoints.recall(w.savedJobs(w.entries)); err != nil {
		return err
	}
	if err = w.settle(ctx); err == nil && x.Interactive {
		x.Notef("The workspace %s %s.", dir, w.summary())
	}
	return err
}

// CheckSettings refuses settings that cannot apply in this runtime.
func (rt *Runtime) CheckSettings(s setting.Settings) error {
	if rt.workspace != nil && setting.Checkpoint.Of(s.Values) != "" {
		return errors.New("a workspace has the checkpoints of its jobs; leave out this SET")
	}
	return nil
}

// summary completes a sentence about the workspace.
func (w *openWorkspace) summary() string {
	var kinds []ast.ObjectKind
	counts := map[ast.ObjectKind]int64{}
	for _, e := range xslices.Filter(w.entries, func(e *entry) bool { return e.object != nil }) {
		if counts[e.Kind]++; counts[e.Kind] == 1 {
			kinds = append(kinds, e.Kind)
		}
	}
	if len(w.entries) == 0 {
		return "is empty, and will keep what you define"
	}
	held := xslices.Map(kinds, func(kind ast.ObjectKind) string { return text.Count(counts[kind], string(kind)) })
	running := text.Count(int64(len(xslices.Filter(w.entries, (*entry).running))), "job") + " running"
	return "has " + english.WordSeries(append(held, running), "and")
}

// savedJobs returns the checkpoints of some entries. One that is damaged is left for its job to report.
func (w *openWorkspace) savedJobs(entries []*entry) (jobs []*restart.Saved) {
	for _, e := range entries {
		if saved := w.savedJob(e); saved != nil {
			jobs = append(jobs, saved)
		}
	}
	return jobs
}

func (w *openWorkspace) savedJob(e *entry) (saved *restart.Saved) {
	if e != nil && e.Job != "" {
		saved, _ = restart.LoadJob(w.folder.Peek(), e.Job)
	}
	return saved
}

// find returns the entry of the object that has a workspace.Key, or nil.
func (w *openWorkspace) find(key string) *entry {
	return w.first(func(e *entry) bool { return e.object != nil && e.Key() == key })
}

func (w *openWorkspace) first(test func(*entry) bool) *entry {
	if i := slices.IndexFunc(w.entries, test); i >= 0 {
		return w.entries[i]
	}
	return nil
}

// replace puts one entry in the place of another, and stores the definitions. Either may be nil. After an error the entries are as they were.
func (w *openWorkspace) replace(old, next *entry) error {
	before := w.entries
	w.entries = slices.Clone(before)
	if i := slices.Index(before, old); i >= 0 {
		w.entries[i] = next
	} else {
		w.entries = append(w.entries, next)
	}
	w.entries = slices.DeleteFunc(w.entries, func(e *entry) bool { return e == nil })
	err := w.store()
	if err != nil {
		w.entries = before
	}
	return err
}

func (w *openWorkspace) store() error {
	script, err := workspace.Encode(xslices.Map(w.entries, func(e *entry) workspace.Definition { return e.Definition }))
	if err != nil || w.stored != nil && bytes.Equal(script, w.stored) {
		return err
	}
	if w.stored, err = nil, w.folder.WriteDefinitions(script); err == nil {
		w.stored = append([]byte{}, script...)
	}
	return err
}

// prune frees the disk that no stored definition needs.
func (w *openWorkspace) prune() error {
	if err := w.store(); err != nil {
		return err
	}
	jobs := xslices.Map(w.entries, func(e *entry) string { return e.Job })
	saved, _ := w.folder.Jobs() // what a damaged job holds cannot be known
	for _, name := range saved {
		if !slices.Contains(jobs, name) {
			job, _ := w.folder.Peek().Job(name) // a damaged log leaves the manifest
			w.releaseHolds(name, w.releasers[name], job.Saved(), nil)
			delete(w.releasers, name)
		}
	}
	return w.folder.Prune(jobs, w.journals())
}

// releaseHolds gives up what other systems keep for a job's old checkpoint and not for its next, and warns of what it cannot.
// Either checkpoint may be nil. The sources are those of the job that wrote the old one.
func (w *openWorkspace) releaseHolds(name string, sources checkpoint.Releasers, old, next *checkpoint.Manifest) {
	if old == nil {
		return
	}
	var kept []string
	if next != nil {
		kept = checkpoint.Holds(next.Inputs...)
	}
	unused := xslices.Filter(old.Inputs, func(in checkpoint.Input) bool {
		return !slices.ContainsFunc(checkpoint.Holds(in), func(held string) bool { return slices.Contains(kept, held) })
	})
	released, _ := sources.Release(context.Background(), &checkpoint.Manifest{Inputs: unused})
	for _, held := range checkpoint.Holds(unused...) {
		if !slices.Contains(released, held) {
			w.rt.Begin(context.Background(), w.request).Notef("Warning: job %s no longer uses %s; drop it on its server, which keeps data for it.", name, held)
		}
	}
}

func (w *openWorkspace) journals() []string {
	return xslices.Map(w.entries, func(e *entry) string { return e.Journal })
}

// release closes an object's journal, unless an entry still has it.
func (w *openWorkspace) release(o *Object) {
	if o != nil && o.journaled != nil && !slices.Contains(w.journals(), o.journaled.JournalName()) {
		o.journaled.CloseJournal()
	}
}

// close comes once every job has stopped.
func (w *openWorkspace) close() {
	entries := w.entries
	w.entries = nil
	for _, e := range entries {
		w.release(e.object)
	}
}

// restore declares the object of a stored definition, if it has one.
func (w *openWorkspace) restore(x *Execution, d workspace.Definition) *entry {
	e := &entry{Definition: d}
	if d.Kind == ast.JobObject {
		return e
	}
	o, err := w.objectOf(d)
	if err == nil && d.Journal != "" {
		err = w.openJournal(o, d.Journal)
	}
	if err != nil {
		o.unusable = fmt.Errorf("the %s could not be brought back: %w", d, x.rt.Secrets.RedactError(err))
		x.Notef("Warning: %v", o.unusable)
	}
	for _, path := range d.Files {
		if _, err := os.Stat(resolve(d.Folder.Find(w.path), path)); err != nil {
			x.Notef("Warning: the %s reads %s, which is gone. It stays defined.", d, path)
		}
	}
	e.object = o
	x.rt.Catalog.namespace(d.Kind).compareAndSwap(d.Name, nil, o)
	return e
}
