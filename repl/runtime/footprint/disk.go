package footprint

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/streamsql/streamsql/repl/setting"
)

// Disk is the folder that a job spills to.
type Disk struct {
	Dir  string
	Free func(dir string) (bytes int64, known bool)
	// Checkpointed is set if it is the checkpoint's.
	Checkpointed bool

	warnedAt int64 // the free bytes at the last warning, or zero
}

// DiskWarning follows Measure. It returns a warning once the job has taken half of the room that it had, and again each time that what is left has halved.
func (f *Footprint) DiskWarning(d *Disk, finite bool, hints setting.Speller) (warning string, ok bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var used int64
	for _, h := range f.holders {
		used += h.size.Disk
	}
	if used == 0 {
		return "", false
	}
	free, known := d.Free(d.Dir)
	if !known || free > used || d.warnedAt > 0 && free >= d.warnedAt/2 {
		return "", false
	}
	d.warnedAt = max(free, 1)
	largest, room := slices.MaxFunc(f.holders, func(a, b *holder) int { return cmp.Compare(a.size.Disk, b.size.Disk) }), "make room there"
	if !d.Checkpointed {
		room = "name a larger disk with " + hints.Spell(setting.TempDir.Name, "DIR")
	}
	return fmt.Sprintf("state takes %s in %s, where only %s more is free; the most is held by %s. %s, or %s",
		humanize.Bytes(uint64(used)), d.Dir, humanize.Bytes(uint64(free)), largest.name(), largest.toKeepLess(finite, hints), room), true
}
