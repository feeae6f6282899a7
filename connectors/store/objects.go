package store

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/zeebo/xxh3"

	"github.com/streamsql/streamsql/connectors/store/remote"
	"github.com/streamsql/streamsql/connectors/store/s3"
	"github.com/streamsql/streamsql/engine"
)

// keptListing is the outcome of a listing that found something, or failed.
type keptListing struct {
	mu         sync.Mutex
	objects    []remote.Object
	err        error
	handedOver bool
}

// handOver returns the objects to its first caller, and nil to the others.
func (k *keptListing) handOver() []remote.Object {
	k.mu.Lock()
	defer k.mu.Unlock()
	first := !k.handedOver
	if k.handedOver = true; !first || k.err != nil {
		return nil
	}
	return k.objects
}

// fillRemote is Fill for a location on a server.
func (s *Listing) fillRemote(l Location) error {
	kept := l.server.planned
	if kept == nil {
		kept, l.server.inherited = &keptListing{objects: l.server.inherited}, nil
	}
	kept.mu.Lock()
	defer kept.mu.Unlock()
	if kept.err == nil && !slices.ContainsFunc(kept.objects, func(o remote.Object) bool { return o.Size > 0 }) {
		kept.objects, kept.err = s.findObjects(l)
	}
	s.Files = nil
	key := l.key()
	for _, o := range kept.objects {
		at := l
		if o.Key != key {
			at = l.below(strings.TrimPrefix(o.Key, folderOf(key)))
		}
		in := &Input{Location: at, ID: FileID{Inode: xxh3.HashString(l.Rel(at.Abs))}, Object: l.server.client.Open(o)}
		in.SetOrigin(at)
		in.Size, in.Modified, in.Held = o.Size, o.Modified, in.Object
		s.Files = append(s.Files, in)
	}
	if s.AllowMissing && errors.Is(kept.err, fs.ErrNotExist) {
		kept.err = nil
	} else if kept.err == nil && len(s.Files) == 0 && !s.AllowMissing {
		return l.Errorf("no object has this name, is below it or matches it; check the path")
	}
	return kept.err
}

// findObjects returns the object that a location names or else, in order, those that are below it or match it.
func (s *Listing) findObjects(l Location) ([]remote.Object, error) {
	key := l.key()
	var named []remote.Object
	if l.server.bucket == nil || folderOf(key) != key && !strings.Contains(key, "*") && !s.OfFolder {
		switch o, err := l.server.client.Stat(key); {
		case err == nil && (o.Size > 0 || l.server.bucket == nil):
			return []remote.Object{o}, nil
		case err == nil: // some tools mark a folder with an empty object
			named = append(named, o)
		case l.server.bucket == nil || !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission): // the listing tells more of those
			return nil, l.Failed("read", err)
		}
	}
	pattern := strings.TrimRight(strings.TrimPrefix(key+"/", folderOf(key)), "/")
	if !isBounded(pattern) {
		return nil, l.errUnbounded()
	} else if !doublestar.ValidatePattern(pattern) {
		return nil, l.Errorf("is not a valid pattern; close its brackets and braces, or escape them with \\")
	}
	var probing sync.WaitGroup
	if !s.probed {
		s.probed = true
		probing.Go(func() { s.above = l.tableMetadataAbove() })
	}
	listed, err := l.candidates(pattern)
	if probing.Wait(); err != nil && len(named) == 0 {
		return nil, l.Failed("list", err)
	}
	found := slices.DeleteFunc(slices.Clone(listed), func(o remote.Object) bool {
		rest, ok := strings.CutPrefix(o.Key, folderOf(key))
		return !ok || rest == "" || strings.HasSuffix(rest, "/") || strings.HasSuffix(rest, "_$folder$") || !selects(pattern, rest)
	})
	if len(found) == 0 {
		return named, nil
	}
	slices.SortFunc(found, func(a, b remote.Object) int { return strings.Compare(a.Key, b.Key) })
	s.OfFolder = true
	return found, refuseRemoteTableFormats(l, found, append(listed, s.above...))
}

// candidates lists what may match a pattern. A pattern of one name needs only its own folder, and those that it matches.
func (l Location) candidates(pattern string) ([]remote.Object, error) {
	folder := folderOf(l.key())
	q := s3.Query{Prefix: folder}
	if pattern != "" {
		q.Prefix += pattern[:strings.IndexAny(pattern, globCharacters)]
		q.Shallow = !strings.Contains(pattern, "/") && !strings.Contains(pattern, "**")
	}
	listed, err := l.list(q)
	if err != nil || !q.Shallow {
		return listed, err
	}
	var folders []s3.Query
	for _, o := range listed {
		if name, isFolder := strings.CutSuffix(strings.TrimPrefix(o.Key, folder), "/"); isFolder && name != "" && selects(pattern, name) {
			folders = append(folders, s3.Query{Prefix: o.Key})
		}
	}
	below, err := l.listAll(folders)
	return append(listed, below...), err
}

func (l Location) list(q s3.Query) (listed []remote.Object, err error) {
	err = l.server.client.Do(func(ctx context.Context) (err error) {
		listed, err = l.server.bucket.List(ctx, q)
		return err
	})
	return listed, err
}

// listAll runs queries in parallel. With an error, it returns what the others found.
func (l Location) listAll(queries []s3.Query) ([]remote.Object, error) {
	listed := make([][]remote.Object, len(queries))
	err := l.Each(len(queries), func(i int) (err error) {
		listed[i], err = l.list(queries[i])
		return err
	})
	return slices.Concat(listed...), err
}

// Each calls do for each index below n, until it fails. For a remote location, the calls wait for the server together.
func (l Location) Each(n int, do func(i int) error) error {
	workers := 1
	if l.Remote() {
		workers = remote.MaxRequests
	}
	return engine.RunTasks(workers, n, func(t engine.Task) error { return do(t.Part) })
}

// selects applies the rules of local files to the rest of a key: a pattern takes all
// that is below a folder which it matches, and hidden names are left out unless it names some.
func selects(pattern, rest string) bool {
	if pattern == "" {
		return !hidden(rest)
	}
	for end := range len(rest) + 1 {
		if (end == len(rest) || rest[end] == '/') && doublestar.MatchUnvalidated(pattern, rest[:end]) && (!hidden(rest[:end]) || hidden(pattern)) && !hidden(rest[end:]) {
			return true
		}
	}
	return false
}
