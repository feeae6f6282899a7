package runtime

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/planner/stateid"
	"github.com/streamsql/streamsql/repl/runtime/restart"
)

// A checkpoint knows a file by its path as written, so that a project may be moved. The
// checks here notice when one path comes to mean another file, or two paths one.

// absolute returns where a path leads from the working folder.
func (x *Execution) absolute(path string) string {
	path, _ = filepath.Abs(x.path(path)) // if the working folder is gone, no relative path opens
	return resolved(path)
}

// resolved follows the links in as much of an absolute path as exists.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	} else if folder := filepath.Dir(path); folder != path {
		return filepath.Join(resolved(folder), filepath.Base(path))
	}
	return path
}

// site returns a digest of where a path leads, relative to the checkpoint folder, however either is spelled. No path has no site.
func (x *Execution) site(path string) string {
	if path == "" {
		return ""
	}
	folder, _ := filepath.Abs(x.checkpoints.Path())
	relative, _ := filepath.Rel(resolved(folder), x.absolute(path)) // both are absolute
	return stateid.Digest(relative)
}

func (x *Execution) home() restart.Home {
	return restart.Home{Path: x.redact(x.absolute(".")), Site: x.site(".")}
}

// checkHome refuses to go on from another working folder while the job's files are still in the old one.
func (x *Execution) checkHome(saved *restart.Saved, p *pipeline) error {
	if saved == nil || x.keeping != nil || saved.Finished() || saved.Notes.Home.Path == "" || saved.Notes.Home.Site == x.site(".") {
		return nil
	}
	var paths []string
	for _, table := range p.scope.external {
		paths = append(paths, table.path)
	}
	slices.Sort(paths)
	for _, o := range p.outputs {
		paths = append(paths, o.place.Path)
	}
	for _, path := range paths {
		if path == "" || filepath.IsAbs(path) {
			continue
		}
		old, err := os.Stat(filepath.Join(saved.Notes.Home.Path, fixedPart(path)))
		if now, _ := os.Stat(x.rt.Path(fixedPart(path))); err == nil && !os.SameFile(old, now) {
			return fmt.Errorf("job %s ran in %s, where %s is another file than here; run it from there, or move its files here",
				saved.Name, saved.Notes.Home.Path, path)
		}
	}
	return nil
}

// fixedPart returns a path or, if it is a glob, the folder that all its matches are under.
func fixedPart(path string) string {
	if i := strings.IndexAny(path, "*?[{"); i >= 0 {
		return filepath.Dir(path[:i])
	}
	return path
}
