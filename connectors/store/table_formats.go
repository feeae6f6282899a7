package store

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors/store/remote"
	"github.com/streamsql/streamsql/connectors/store/s3"
)

// tableFormats keep their rows in plain files, but only their metadata says which of those still count.
// Each is known by a folder and, where that has a common name, by part of the name of a file in it.
var tableFormats = [...]struct{ name, folder, file string }{
	{"a Delta Lake", "_delta_log", ""},
	{"an Apache Iceberg", "metadata", ".metadata.json"},
	{"an Apache Hudi", ".hoodie", ""},
}

// refuseTableFormats fails if any of some files is part of such a table. The metadata itself may be read.
func refuseTableFormats(root Location, files []*Input) error {
	checked := map[string]bool{}
	for _, in := range files {
		for below, folder := in.Abs, filepath.Dir(in.Abs); !checked[folder] && folder != below; below, folder = folder, filepath.Dir(folder) {
			checked[folder] = true
			for _, format := range tableFormats {
				if filepath.Base(below) == format.folder {
					delete(checked, folder) // for files from its other folders
					continue
				}
				entries, err := os.ReadDir(filepath.Join(folder, format.folder))
				isMetadata := func(e os.DirEntry) bool { return strings.Contains(e.Name(), format.file) }
				if err == nil && (format.file == "" || slices.ContainsFunc(entries, isMetadata)) {
					return root.errTableFormat(root.Resolve(root.Rel(folder)).Shown, format.name)
				}
			}
		}
	}
	return nil
}

func (l Location) errTableFormat(folder, format string) error {
	return l.Errorf("%s is %s table, which streamsql cannot read: its files include rows that were deleted or replaced; export it to Parquet first", folder, format)
}

// tableMetadataAbove lists the start of any such metadata in a remote location's folder, and in those above it.
func (l Location) tableMetadataAbove() []remote.Object {
	const enough = 100
	var queries []s3.Query
	folder := ""
	for name := range strings.SplitSeq(folderOf(l.key()), "/") {
		for _, format := range tableFormats {
			queries = append(queries, s3.Query{Prefix: folder + format.folder + "/", Shallow: true, Limit: enough})
		}
		folder += name + "/"
	}
	listed, _ := l.listAll(queries) // credentials may allow no listing above the location
	return listed
}

// refuseRemoteTableFormats fails if any of some objects is part of a table whose metadata is among the others.
func refuseRemoteTableFormats(root Location, objects, others []remote.Object) error {
	checked := map[string]bool{}
	for _, other := range others {
		for _, format := range tableFormats {
			before, name, ok := strings.Cut("/"+other.Key, "/"+format.folder+"/")
			if !ok || !strings.Contains(name, format.file) || checked[before] {
				continue
			}
			checked[before] = true
			folder := (before + "/")[1:]
			isData := func(o remote.Object) bool {
				rest, within := strings.CutPrefix(o.Key, folder)
				return within && !strings.HasPrefix(rest, format.folder+"/")
			}
			if !slices.ContainsFunc(objects, isData) {
				continue
			} else if root.Shown == secretPath {
				return root.errTableFormat("a folder of it", format.name)
			}
			return root.errTableFormat(strings.TrimSuffix(root.Abs, root.key())+folder, format.name)
		}
	}
	return nil
}
