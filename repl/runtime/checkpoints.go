package runtime

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/engine/checkpoint"
	"github.com/streamsql/streamsql/engine/disk"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner"
	"github.com/streamsql/streamsql/planner/stateid"
	"github.com/streamsql/streamsql/repl/runtime/restart"
	"github.com/streamsql/streamsql/repl/secret"
	"github.com/streamsql/streamsql/repl/setting"
)

const deadLetterName = "dead-letters.jsonl"

// checkpoints is a runtime's one checkpoint folder, and which of its jobs statements have claimed. It is safe for concurrent use.
type checkpoints struct {
	*checkpoint.Folder
	dir string
	// recalled has the columns that the folder's jobs inferred. It does not change.
	recalled connectors.Inferences

	mu sync.Mutex
	// earlier are the jobs that the folder held when it was opened, or that have been released since.
	earlier []*restart.Saved
	// sizes has each table's size as a job first found it, and choices what was then made of estimates. All jobs go by them, so no two disagree.
	sizes   planner.Sizes
	choices planner.Choices
	// claimed has the client of each job that a statement has taken, by name.
	claimed map[string]*Client
	// warned has the warnings of old behaviour that the user has been given.
	warned []string
}

// checkpointDir returns the folder for jobs that start now, or "" if they keep no checkpoints.
func (x *Execution) checkpointDir() string {
	switch config, dir := x.rt.config, setting.Checkpoint.Of(x.Settings.Values); {
	case x.keeping != nil:
		return config.Workspace
	case config.Workspace != "":
	case config.Preview != nil:
		return config.Preview.Path()
	case config.CheckpointDir != nil:
		return *config.CheckpointDir
	case dir != "":
		return x.rt.Path(dir)
	}
	return ""
}

// openCheckpoints locks the folder, if there is to be one, until the runtime is closed.
func (x *Execution) openCheckpoints() (err error) {
	rt, dir := x.rt, x.checkpointDir()
	rt.mu.Lock()
	defer rt.mu.Unlock()
	switch x.checkpoints = rt.checkpoints; {
	case dir == "", rt.checkpoints != nil && rt.checkpoints.dir == dir:
		return nil
	case rt.checkpoints != nil:
		return fmt.Errorf("this session keeps its checkpoints in %s, and can have no second folder; each job has a log of its own there", rt.checkpoints.dir)
	}
	c := newCheckpoints(rt.config.Preview, dir)
	if c.Folder == nil {
		if c.Folder, err = checkpoint.Open(cmp.Or[disk.FS](rt.config.Disk, disk.OS{}), dir); err != nil {
			return err
		}
	}
	if err := c.load(); err != nil {
		return cmp.Or(err, c.Close())
	}
	rt.checkpoints, x.checkpoints = c, c
	return nil
}

func newCheckpoints(folder *checkpoint.Folder, dir string) *checkpoints {
	return &checkpoints{Folder: folder, dir: dir, recalled: connectors.Inferences{}, sizes: planner.Sizes{}, choices: planner.Choices{}, claimed: map[string]*Client{}}
}

func (c *checkpoints) load() (err error) {
	if c.earlier, err = restart.Load(c.Folder); err != nil {
		return err
	}
	return c.recall(c.earlier)
}

// recall takes in what some jobs' plans went by.
func (c *checkpoints) recall(jobs []*restart.Saved) error {
	for _, job := range jobs {
		maps.Copy(c.sizes, job.Notes.Sizes)
		maps.Copy(c.choices, job.Notes.Choices)
	}
	for _, finished := range []bool{true, false} { // a job that goes on has the last word
		for _, job := range jobs {
			if job.Finished() != finished || job.Notes.Inferred == nil {
				continue
			}
			var inferred connectors.Inferences
			if err := json.Unmarshal(job.Notes.Inferred, &inferred); err != nil {
				return fmt.Errorf("cannot read the columns that the checkpoint in %s has: %w", job.Dir(), err)
			}
			maps.Copy(c.recalled, inferred)
		}
	}
	return nil
}

func (rt *Runtime) closeCheckpoints() error {
	rt.mu.Lock()
	defer rt.mu.Unlock()
	c := rt.checkpoints
	if rt.checkpoints = nil; c == nil {
		return nil
	}
	return c.Close()
}

func (c *checkpoints) planningBasis() (planner.Sizes, planner.Choices) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.sizes), maps.Clone(c.choices)
}

// open returns the files of a job that is about to start, and records what its plan went by.
func (c *checkpoints) open(name string, p *planner.Plan) (*checkpoint.Job, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.Copy(c.sizes, p.Sizes)
	maps.Copy(c.choices, p.Choices)
	return c.Job(name)
}

// claim returns the name of a statement's job: that of the earlier job that it continues, or a new one.
func (x *Execution) claim(job restart.Job, name string) (string, error) {
	c := x.checkpoints
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := x.releaseIdle(); err != nil {
		return "", err
	}
	unclaimed := slices.DeleteFunc(slices.Clone(c.earlier), func(j *restart.Saved) bool { return c.claimed[j.Name] != nil })
	if err := restart.CheckRespelled(job, unclaimed, x.InScript); err != nil {
		return "", err
	}
	found, err := restart.Find(job, unclaimed, x.InScript)
	switch {
	case err != nil:
		return "", err
	case found != nil:
		name = found.Name
	default:
		if err := restart.CheckNew(job, c.earlier); err != nil {
			return "", err
		}
		name = restart.Unused(name, func(name string) bool {
			return c.claimed[name] != nil || slices.ContainsFunc(c.earlier, func(j *restart.Saved) bool { return j.Name == name })
		})
	}
	c.claimed[name] = x.Client
	return name, nil
}

// releaseIdle lets a statement in the shell go on with any job of that shell that has stopped short of its end. The caller holds the lock.
func (x *Execution) releaseIdle() error {
	c := x.checkpoints
	for _, name := range slices.Sorted(maps.Keys(c.claimed)) {
		busy := func(j *Job) bool { return j.savedAs == name && (j.Running() || j.State() == "finished") }
		if !x.Interactive || c.claimed[name] != x.Client || len(x.rt.jobs.where(busy)) > 0 {
			continue
		}
		saved, err := restart.LoadJob(c.Folder, name)
		if err != nil {
			return err
		}
		delete(c.claimed, name)
		if c.earlier = slices.DeleteFunc(c.earlier, func(j *restart.Saved) bool { return j.Name == name }); saved != nil {
			c.earlier = append(c.earlier, saved)
		}
	}
	return nil
}

// Digest is what a checkpoint knows a statement's text by.
func Digest(statement ast.Statement) string { return digestOfText(statement.Pos().Text()) }

func digestOfText(sql string) string { return stateid.Digest(strings.Fields(secret.Mask(sql))...) }

// placeDigest is all that a checkpoint may hold of a place.
func placeDigest(p connectors.Place) string {
	return stateid.Digest(p.Connector, stateid.Digest(p.Where...))
}

var resultPlace = connectors.Place{Connector: "stdout", Sink: connectors.Volatile}

func memoryPlace(o *Object) connectors.Place {
	if journal := o.Rows.JournalName(); journal != "" {
		return connectors.Place{Connector: "journal", Where: []string{journal}, Sink: connectors.Appending}
	}
	return connectors.Place{Connector: "memory", Where: []string{strings.ToLower(o.Name)}, Sink: connectors.Volatile}
}

// deadLetterPath returns the file for a job's skipped records, if it has one.
func (x *Execution) deadLetterPath(j *Job) string {
	switch path := setting.DeadLetter.Of(x.Settings.Values); {
	case path != "":
		return x.path(path)
	case j.checkpoint != nil && !x.rt.config.WarmRestarts:
		return filepath.Join(x.checkpoints.Path(), deadLetterName)
	}
	return ""
}
