// Package parts writes a query's result as files that appear whole or not at all.
//
// As in Flink's file sink, each file is first in progress, under a hidden name in the target folder. Finishing
// syncs it and makes it pending, and publishing renames it. Under a checkpoint those two steps are a
// two-phase commit, and recovery truncates each in-progress file to its saved length.
// For S3 the hidden files are on this machine, and publishing uploads them.
package parts

import (
	"fmt"
	"path/filepath"
	"time"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/format"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/disk"
)

// Config says where and how a Sink writes.
type Config struct {
	connectors.Write
	Disk disk.FS
	// Folder is absolute, and holds the file or the parts. Shown names that file, or the folder, in messages.
	Folder, Shown string
	// Bucket, if set, holds them instead. The sink then chooses a Folder for its hidden files.
	Bucket *Bucket
	// File is the name of the one file to write. With none, there are parts that end in Extension.
	File, Extension string
	// HowToOverwrite spells the option that sets Overwrite.
	HowToOverwrite string
	Encoding       format.Encoding
	// Format names the format with its compression, and Shape is all else that the rows of one file must share.
	Format, Shape string
	Rolling       Rolling
	// Partitioning is nil if there are no partition folders.
	Partitioning *Partitioning
	// Release, if set, is called when the sink is closed.
	Release func()
}

// Rolling says when a part ends, which is always between batches.
type Rolling struct {
	Size int64
	// An endless query's parts all end when the oldest has this Age, so that many partitions need
	// few checkpoints. One also ends after being Idle so long, unless that is zero. Both are looked at once a Check.
	Age, Idle, Check time.Duration
}

// Partitioning sends each row to a folder.
type Partitioning struct {
	// Columns index those that give the folder, and that the files leave out.
	Columns []int
	Names   []string
	Zone    *time.Location
}

// publishesOnFailure reports whether committed batches must appear even if the query fails, since their input may be gone.
func (c *Config) publishesOnFailure() bool { return c.Endless && !c.Checkpointed }

func (c *Config) path(name string) string { return filepath.Join(c.Folder, name) }

func (c *Config) errorf(message string, args ...any) error {
	return fmt.Errorf("%s: %w", c.Shown, fmt.Errorf(message, args...))
}

func (c *Config) errAppeared() error {
	return c.errorf("appeared while the query ran, and is left as it is; move it away, or choose another name")
}

// failed describes an error from the system, if there is one.
func (c *Config) failed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write %s: %w", c.Shown, connectors.Cause(err))
}

var (
	_ engine.StagingSink         = (*Sink)(nil)
	_ engine.DelayedPublisher    = (*Sink)(nil)
	_ engine.CheckpointRequester = (*Sink)(nil)
	_ connectors.Drafted         = (*Sink)(nil)
)
