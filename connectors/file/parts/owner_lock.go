package parts

import (
	"crypto/rand"
	"os"
	"strings"

	"github.com/gofrs/flock"
)

// A hidden name is hiddenPrefix, its owner, a dot and more. The owner is a checkpoint's ID or, in capitals, an ownerLock's.
const (
	hiddenPrefix = ".streamsql-"
	lockName     = "lock"
)

// ownerLock shows that the hidden files of a run without a checkpoint are in use. It is released when the process ends.
type ownerLock struct {
	prefix string
	lock   *flock.Flock
}

func ownerLockOf(c *Config, prefix string) *ownerLock {
	return &ownerLock{prefix, flock.New(c.path(prefix+lockName), flock.SetFlag(os.O_RDWR))}
}

func newOwnerLock(c *Config) (*ownerLock, error) {
	mine := ownerLockOf(c, hiddenPrefix+rand.Text()+".")
	f, err := c.Disk.OpenFile(mine.lock.Path(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	_ = f.Close()
	if mine.lock.Lock() != nil {
		_ = c.Disk.Remove(mine.lock.Path()) // in-progress files without a lock file are never removed as orphans
	}
	return mine, nil
}

// clear removes the hidden files, and then the lock. What it cannot remove is left to a later removeOrphans.
func (cl *ownerLock) clear(c *Config) {
	defer cl.lock.Close()
	if c.removeHidden(cl.prefix, map[string]bool{cl.prefix + lockName: true}) == nil {
		_ = c.Disk.Remove(cl.lock.Path())
	}
}

// removeOrphans removes what killed runs without a checkpoint have left, and reports whether it found any.
func (c *Config) removeOrphans() (found bool) {
	names, _ := c.hiddenNames(hiddenPrefix) // a folder may take files without showing them
	for _, name := range names {
		if prefix, ok := strings.CutSuffix(name, "."+lockName); ok {
			theirs := ownerLockOf(c, prefix+".")
			if dead, _ := theirs.lock.TryLock(); dead {
				theirs.clear(c)
				found = true
			}
		}
	}
	return found
}

// removeHidden removes the files with a prefix, other than some.
func (c *Config) removeHidden(prefix string, keep map[string]bool) error {
	names, err := c.hiddenNames(prefix)
	for _, name := range names {
		if err == nil && !keep[name] {
			err = c.Disk.Remove(c.path(name))
		}
	}
	return err
}

func (c *Config) hiddenNames(prefix string) (names []string, err error) {
	entries, err := os.ReadDir(c.Folder)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			names = append(names, entry.Name())
		}
	}
	return names, err
}
