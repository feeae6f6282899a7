package file

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors/file/scan"
	"github.com/streamsql/streamsql/connectors/store"
)

// finder finds the files of an earlier run. It goes by inode and content, since names change with
// rotation, and then by name and content, since inodes change with a copy. Device numbers tell nothing.
type finder struct {
	root    store.Location
	byPath  map[string]*store.Input
	byInode map[uint64][]*store.Input
	folders map[string][]*store.Input // that have been looked in, in name order
	claimed map[*store.Input]bool
}

func newFinder(root store.Location, listed []*store.Input) *finder {
	f := &finder{root, map[string]*store.Input{}, map[uint64][]*store.Input{}, map[string][]*store.Input{}, map[*store.Input]bool{}}
	for _, in := range listed {
		f.learn(in)
	}
	return f
}

func (f *finder) learn(in *store.Input) {
	inode := in.ID.Inode
	f.byPath[in.Abs], f.byInode[inode] = in, append(f.byInode[inode], in)
}

// siblings returns the files in a file's folder, whether the table lists them or not.
func (f *finder) siblings(file store.Location) []*store.Input {
	folder := file.Join("..")
	if files, ok := f.folders[folder.Abs]; ok || file == stdinLocation || file.Remote() {
		return files
	}
	var files []*store.Input
	entries, _ := os.ReadDir(folder.Abs) // with none, the file is gone
	for _, entry := range entries {
		at := folder.Join(entry.Name())
		if info, err := os.Stat(at.Abs); err == nil && info.Mode().IsRegular() && f.byPath[at.Abs] == nil {
			f.learn(store.NewInput(at, info))
		}
		if in := f.byPath[at.Abs]; in != nil {
			files = append(files, in)
		}
	}
	f.folders[folder.Abs] = files
	return files
}

// rotations returns the unclaimed files whose names go on from a file's, as app.log.1 does from app.log.
func (f *finder) rotations(file store.Location) (found []*store.Input) {
	files := f.siblings(file)
	i, _ := slices.BinarySearchFunc(files, file.Abs, func(in *store.Input, path string) int { return strings.Compare(in.Abs, path) })
	for ; i < len(files) && strings.HasPrefix(files[i].Abs, file.Abs); i++ {
		if extendsName(files[i].Abs, file.Abs) && !f.claimed[files[i]] {
			found = append(found, files[i])
		}
	}
	return found
}

func extendsName(path, of string) bool {
	suffix, ok := strings.CutPrefix(path, of)
	return ok && suffix != "" && strings.ContainsRune(".-_", rune(suffix[0])) && !strings.ContainsRune(suffix, filepath.Separator)
}

// unmoved claims a mark's file if that still has its path and inode. It returns nil if not.
func (f *finder) unmoved(m *scan.FileMark) (*store.Input, error) {
	if in := f.byPath[f.root.Resolve(m.Path).Abs]; in != nil && in.ID.Inode == m.Inode {
		return f.claim(m, in)
	}
	return nil, nil //nolint:nilnil // find searches further
}

// find claims the file that a mark is of. It returns nil if there is none.
func (f *finder) find(m *scan.FileMark) (*store.Input, error) {
	if in, err := f.unmoved(m); in != nil || err != nil { // an earlier search may have listed its folder
		return in, err
	}
	at := f.root.Resolve(m.Path)
	f.siblings(at)
	candidates := slices.DeleteFunc(slices.Clone(f.byInode[m.Inode]), func(in *store.Input) bool {
		// An inode may be used again, so one with no content to go by needs another sign.
		return m.Head.Length == 0 && !extendsName(in.Abs, at.Abs) && (in.Size != m.Size || in.Modified.UnixNano() != m.Modified)
	})
	if in := f.byPath[at.Abs]; in != nil {
		candidates = append(candidates, in)
	}
	if m.Head.Length > 0 {
		candidates = append(candidates, f.rotations(f.root.Resolve(m.Origin()))...)
	}
	return f.claim(m, candidates...)
}

func (f *finder) claim(m *scan.FileMark, candidates ...*store.Input) (*store.Input, error) {
	for _, in := range candidates {
		if f.claimed[in] {
			continue
		}
		if held, err := m.Matches(in); err != nil {
			return nil, err
		} else if held {
			f.claimed[in] = true
			return in, nil
		}
	}
	return nil, nil //nolint:nilnil // whether that is a gap is for the caller to say
}

// gap returns the error of a file that find did not find, or nil if it was read to its end and has been deleted.
func (f *finder) gap(m *scan.FileMark, needed bool) error {
	replacement := f.byPath[f.root.Resolve(m.Path).Abs]
	switch {
	case replacement == nil || f.claimed[replacement]:
	case replacement.Size < m.Size:
		return m.GapTruncated(replacement)
	default:
		return m.GapChanged()
	}
	switch {
	case !m.Done:
		return m.GapUnread()
	case needed:
		return m.GapGone()
	}
	return nil
}
