// Package protobuf reads and writes Protocol Buffers messages.
//
// The protocompile library parses and links .proto files. Messages are decoded here, straight into vectors.
package protobuf

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile"
	"github.com/bufbuild/protocompile/parser"
	"github.com/bufbuild/protocompile/reporter"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/streamsql/streamsql/connectors"
)

const (
	// maxFiles bounds a .proto file and all that it imports, and maxFileBytes each of them.
	maxFiles     = 1000
	maxFileBytes = 16 << 20
)

// Source is the text of a .proto file, and those of its imports that are neither built in nor missing.
type Source struct {
	Name, Text string
	Imports    []*Source
}

// File is a compiled .proto file.
type File struct {
	*Source
	descriptor protoreflect.FileDescriptor
	// spellsEntries is set if its text declares a message for the entries of each map.
	spellsEntries bool
}

// Opener returns the text of an import. Its error is fs.ErrNotExist if there is none.
type Opener func(name string) (text string, err error)

// Load compiles the file at a path. Its imports are looked for from its own folder, and then from each above it.
func Load(ctx context.Context, path string) (File, error) {
	path, _ = filepath.Abs(path) // if it fails, so does reading
	text, err := readFile(path)
	if err != nil {
		return File{}, fmt.Errorf("it cannot be read: %w", err)
	}
	return Compile(ctx, filepath.Base(path), text, func(name string) (string, error) {
		for dir := filepath.Dir(path); ; dir = filepath.Dir(dir) {
			if text, err := readFile(filepath.Join(dir, name)); !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
				return text, err
			}
		}
	})
}

func readFile(path string) (string, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxFileBytes {
		return "", fmt.Errorf("it is larger than the limit of %d MiB", maxFileBytes>>20)
	}
	text, err := os.ReadFile(path)
	return string(text), connectors.Cause(err)
}

// Compile compiles a text. An import that is missing does no harm if it only declares options, as those for validation do.
func Compile(ctx context.Context, name, text string, open Opener) (File, error) {
	l := loader{open: open, sources: map[string]*Source{}, parsed: map[string]parser.Result{}}
	root, err := l.add(name, text)
	if err != nil {
		return File{}, err
	}
	compiler := protocompile.Compiler{Resolver: protocompile.CompositeResolver{standardImports(), protocompile.ResolverFunc(l.resolve)}}
	files, err := compiler.Compile(ctx, name)
	if err != nil && len(l.missing) > 0 {
		return File{}, fmt.Errorf("%w; the import %q was not found", err, strings.Join(l.missing, ", "))
	} else if err != nil {
		return File{}, err
	}
	return File{root, files[0], l.parsed[name].AST() == nil}, nil
}

// standardImports has google/protobuf/*.proto.
func standardImports() protocompile.Resolver {
	return protocompile.WithStandardImports(protocompile.CompositeResolver{})
}

// commonImport returns the text of a file that serializers use without registering it, or else none.
func commonImport(name string) string {
	const google = `syntax = "proto3"; package google.type; message `
	switch name {
	case "google/type/date.proto":
		return google + "Date { int32 year = 1; int32 month = 2; int32 day = 3; }"
	case "google/type/timeofday.proto":
		return google + "TimeOfDay { int32 hours = 1; int32 minutes = 2; int32 seconds = 3; int32 nanos = 4; }"
	case "google/type/money.proto":
		return google + "Money { string currency_code = 1; int64 units = 2; int32 nanos = 3; }"
	case "google/type/latlng.proto":
		return google + "LatLng { double latitude = 1; double longitude = 2; }"
	case "confluent/type/decimal.proto":
		return `syntax = "proto3"; package confluent.type; message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }`
	}
	return ""
}

// loader parses a file and its imports before they are compiled, which happens on other goroutines.
type loader struct {
	open    Opener
	sources map[string]*Source // nil for one that is built in or missing
	parsed  map[string]parser.Result
	missing []string
}

func (l *loader) add(name, text string) (*Source, error) {
	source := &Source{Name: name, Text: text}
	if l.sources[name] = source; len(l.sources) > maxFiles {
		return nil, fmt.Errorf("it imports more than the limit of %d files", maxFiles)
	}
	parsed, err := parse(name, text)
	if err != nil {
		return nil, err
	}
	l.parsed[name] = parsed
	for _, imported := range parsed.FileDescriptorProto().GetDependency() {
		if found, err := l.addImport(imported); err != nil {
			return nil, err
		} else if found != nil {
			source.Imports = append(source.Imports, found)
		}
	}
	return source, nil
}

// parse returns a file that has no syntax tree if it spells out the entries of its maps.
func parse(name, text string) (parser.Result, error) {
	tree, err := parser.Parse(name, strings.NewReader(text), reporter.NewHandler(nil))
	if err != nil {
		return nil, err
	}
	if lax, err := parser.ResultFromAST(tree, false, reporter.NewHandler(nil)); err == nil && simplifyOptions(lax.FileDescriptorProto().ProtoReflect()) {
		return parser.ResultWithoutAST(lax.FileDescriptorProto()), nil
	}
	checked, err := parser.ResultFromAST(tree, true, reporter.NewHandler(nil))
	if err == nil {
		simplifyOptions(checked.FileDescriptorProto().ProtoReflect())
	}
	return checked, err
}

func (l *loader) addImport(name string) (*Source, error) {
	if known, ok := l.sources[name]; ok {
		return known, nil
	} else if _, err := standardImports().FindFileByPath(name); err == nil {
		return nil, nil
	}
	text, err := l.open(name)
	if err == nil {
		return l.add(name, text)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("import %q: %w", name, err)
	}
	if l.sources[name] = nil; commonImport(name) == "" {
		l.missing = append(l.missing, name)
	}
	return nil, nil
}

func (l *loader) resolve(name string) (protocompile.SearchResult, error) {
	if parsed, ok := l.parsed[name]; ok && parsed.AST() == nil {
		return protocompile.SearchResult{Proto: parsed.FileDescriptorProto()}, nil
	} else if ok {
		return protocompile.SearchResult{ParseResult: parsed}, nil
	}
	return protocompile.SearchResult{Source: strings.NewReader(commonImport(name))}, nil
}

// simplifyOptions removes those in parentheses from all of a descriptor, since none changes how a message is stored. It also applies
// map_entry, which a compiler refuses but which is how Java's serializer registers a map, and reports whether there was one.
func simplifyOptions(descriptor protoreflect.Message) (spellsEntries bool) {
	for f, value := range descriptor.Range {
		if f.Message() != nil && !f.IsList() {
			spellsEntries = simplifyOptions(value.Message()) || spellsEntries
		} else if f.Message() != nil {
			list, kept := value.List(), 0
			for i := range list.Len() {
				item := list.Get(i)
				option, _ := item.Message().Interface().(*descriptorpb.UninterpretedOption)
				switch ofMessage, _ := descriptor.Interface().(*descriptorpb.MessageOptions); {
				case slices.ContainsFunc(option.GetName(), (*descriptorpb.UninterpretedOption_NamePart).GetIsExtension):
				case ofMessage != nil && option.GetName()[0].GetNamePart() == "map_entry":
					ofMessage.MapEntry, spellsEntries = new(option.GetIdentifierValue() == "true"), true
				default:
					spellsEntries = simplifyOptions(item.Message()) || spellsEntries
					list.Set(kept, item)
					kept++
				}
			}
			list.Truncate(kept)
		}
	}
	return spellsEntries
}
