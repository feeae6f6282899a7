// Package protobuf reads and writes Protocol Buffers messages.
//
// The protocompile library parses and links .proto files. Messages are decoded here, straight into vectors.
package protobuf

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile/linker"
	"github.com/bufbuild/protocompile/options"
	"github.com/bufbuild/protocompile/parser"
	"github.com/bufbuild/protocompile/reporter"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"

	// These register the files that are built in.
	_ "google.golang.org/protobuf/types/known/anypb"
	_ "google.golang.org/protobuf/types/known/durationpb"
	_ "google.golang.org/protobuf/types/known/emptypb"
	_ "google.golang.org/protobuf/types/known/fieldmaskpb"
	_ "google.golang.org/protobuf/types/known/structpb"
	_ "google.golang.org/protobuf/types/known/timestamppb"
	_ "google.golang.org/protobuf/types/known/wrapperspb"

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
	descriptor linker.File
	// spellsEntries is set if its text declares a message for the entries of each map.
	spellsEntries bool
}

// Opener returns the text of an import. Its error is fs.ErrNotExist if there is none.
type Opener func(name string) (text string, err error)

// Load compiles the file at a path. Its imports are looked for from its own folder, and then from each above it.
func Load(path string) (File, error) {
	path, _ = filepath.Abs(path) // if it fails, so does reading
	text, err := readFile(path)
	if err != nil {
		return File{}, fmt.Errorf("it cannot be read: %w", err)
	}
	return Compile(filepath.Base(path), text, func(name string) (string, error) {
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
func Compile(name, text string, open Opener) (File, error) {
	c := compiler{open: open, files: map[string]File{}, symbols: new(linker.Symbols)}
	file, err := c.compile(name, text)
	if err != nil && len(c.missing) > 0 {
		err = fmt.Errorf("%w; the import %q was not found", err, strings.Join(c.missing, ", "))
	}
	return file, err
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

// compiler links each file after its imports. The library's own is not used, since merely importing it slows every start of the program.
type compiler struct {
	open    Opener
	files   map[string]File // with no descriptor while its imports are being compiled
	symbols *linker.Symbols
	missing []string
}

func (c *compiler) compile(name, text string) (File, error) {
	file := File{Source: &Source{Name: name, Text: text}}
	if c.files[name] = file; len(c.files) > maxFiles {
		return file, fmt.Errorf("it imports more than the limit of %d files", maxFiles)
	}
	parsed, err := parse(name, text)
	if err != nil {
		return file, err
	}
	var imports linker.Files
	for _, path := range parsed.FileDescriptorProto().GetDependency() {
		imported, err := c.importOf(path)
		if err != nil {
			return file, err
		} else if imports = append(imports, imported.descriptor); imported.Source != nil {
			file.Imports = append(file.Imports, imported.Source)
		}
	}
	problems := reporter.NewHandler(nil)
	linked, err := linker.Link(parsed, imports, c.symbols, problems)
	if err == nil {
		_, err = options.InterpretOptions(linked, problems)
	}
	if err == nil {
		err = linked.ValidateOptions(problems, c.symbols)
	}
	file.descriptor, file.spellsEntries = linked, parsed.AST() == nil
	c.files[name] = file
	return file, err
}

// importOf returns a file with no Source if it is built in or missing.
func (c *compiler) importOf(name string) (file File, err error) {
	if known, ok := c.files[name]; ok && known.descriptor == nil {
		return file, fmt.Errorf("the imports of %q make a cycle", name)
	} else if ok {
		return known, nil
	}
	if standard, err := protoregistry.GlobalFiles.FindFileByPath(name); err == nil && strings.HasPrefix(name, "google/protobuf/") {
		file.descriptor, err = linker.NewFileRecursive(standard)
		return file, err
	}
	text, err := c.open(name)
	switch {
	case err == nil:
		return c.compile(name, text)
	case !errors.Is(err, fs.ErrNotExist):
		return file, fmt.Errorf("import %q: %w", name, err)
	case commonImport(name) == "":
		c.missing = append(c.missing, name)
	}
	file, err = c.compile(name, commonImport(name))
	file.Source = nil
	c.files[name] = file
	return file, err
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
