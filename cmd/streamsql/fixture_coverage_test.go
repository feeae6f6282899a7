package main

import (
	"fmt"
	"go/ast"
	goparser "go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/streamsql/streamsql/engine/aggregate"
	"github.com/streamsql/streamsql/engine/checkpoint"
	"github.com/streamsql/streamsql/engine/disk"
	"github.com/streamsql/streamsql/repl/runtime"
	"github.com/streamsql/streamsql/repl/status"
)

func TestAllStateHasAFixture(t *testing.T) {
	const advice = "see testdata/checkpoints/README.md"
	declared, loaded, scripts := statefulTypes(t), map[string]bool{}, ""
	for name, c := range fixtureCases(t) {
		path := fixturePath(checkpoint.Version, name)
		if _, err := os.Stat(path); err != nil {
			t.Errorf("the case %s is not recorded in format %d; %s", name, checkpoint.Version, advice)
		} else if scripts += c.script; c.directive("uses") != "" {
			loaded[c.directive("keeps")] = true // taken on trust, since its server may be missing
		} else {
			t.Run(name, func(t *testing.T) {
				board := new(status.Board) // which leads to the job's graph
				look := sync.OnceFunc(func() { stateFinder{declared, loaded, map[visit]bool{}}.walk(reflect.ValueOf(board), false) })
				newFixtureSite(t, c, sectionsOf(t, path)[packedSection]).resume(inProcess(runtime.Config{Board: board, Disk: recoveryWatcher{look: look}}))
			})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		if !loaded[name] {
			t.Errorf("no fixture has the state of %s; %s", name, advice)
		}
	}
	for _, f := range aggregate.All() {
		if !regexp.MustCompile(`(?i)\b` + f.Name + `\(`).MatchString(scripts) {
			t.Errorf("no fixture calls the aggregate %s; %s", f.Name, advice)
		}
	}
}

// recoveryWatcher calls look when a job's folder is synced. That first happens once its state is loaded, before any batch.
type recoveryWatcher struct {
	disk.OS
	look func()
}

func (w recoveryWatcher) SyncFolder(folder string) error {
	if filepath.Base(filepath.Dir(folder)) == "state" {
		w.look()
	}
	return nil
}

// stateRole is the name of the method by which a type is known to keep state.
type stateRole string

const (
	durableRole     stateRole = "Track"        // an engine.Durable
	shardRole       stateRole = "DeclareState" // a key group's state, which is made when its first record is loaded
	accumulatorRole stateRole = "Declare"      // counts only inside a shard
)

// statefulTypes finds in the engine's source each type that keeps state, and each operator that embeds one, as PACKAGE.TYPE.
func statefulTypes(t *testing.T) map[string]stateRole {
	roles, embeds := map[string]stateRole{}, map[string][]string{}
	check(t, filepath.WalkDir("../../engine", func(file string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(file) != ".go" || strings.HasSuffix(file, "_test.go") || strings.HasSuffix(filepath.Dir(file), "test") {
			return err
		}
		source, err := goparser.ParseFile(token.NewFileSet(), file, nil, goparser.SkipObjectResolution)
		check(t, err)
		for node := range ast.Preorder(source) {
			switch node := node.(type) {
			case *ast.FuncDecl:
				role := stateRole(node.Name.Name)
				if node.Recv != nil && source.Name.Name != "state" && slices.Contains([]stateRole{durableRole, shardRole, accumulatorRole}, role) {
					roles[typeNamed(source, node.Recv.List[0].Type)] = role
				}
			case *ast.TypeSpec:
				if structure, ok := node.Type.(*ast.StructType); ok {
					for _, field := range structure.Fields.List {
						if outer := typeNamed(source, node.Name); field.Names == nil {
							embeds[outer] = append(embeds[outer], typeNamed(source, field.Type))
						}
					}
				}
			}
		}
		return nil
	}))
	for before := 0; before != len(roles); {
		before = len(roles)
		for outer, inners := range embeds {
			for _, inner := range inners {
				if roles[outer] == "" && roles[inner] == durableRole {
					roles[outer] = roles[inner]
				}
			}
		}
	}
	delete(roles, "groupby.sliceAggregator") // lives only within a batch, and has the state of the aggregator that it embeds
	if found := slices.Compact(slices.Sorted(maps.Values(roles))); len(found) < 3 {
		t.Fatalf("of the methods that mark state, the engine has only %v; was one renamed?", found)
	}
	return roles
}

// typeNamed returns PACKAGE.TYPE, without stars or type parameters.
func typeNamed(source *ast.File, e ast.Expr) string {
	for node := range ast.Preorder(e) {
		switch node := node.(type) {
		case *ast.SelectorExpr:
			return fmt.Sprint(node.X, ".", node.Sel)
		case *ast.Ident:
			return source.Name.Name + "." + node.Name
		}
	}
	return ""
}

// stateFinder notes which of the declared types can be reached from a job that has loaded its checkpoint.
type stateFinder struct {
	declared map[string]stateRole
	loaded   map[string]bool
	seen     map[visit]bool
}

var jobPackages = regexp.MustCompile(`/streamsql/(engine|planner|repl/status)`)

type visit struct {
	pointer uintptr
	to      reflect.Type
	inShard bool
}

func (f stateFinder) walk(v reflect.Value, inShard bool) {
	switch v.Kind() {
	case reflect.Pointer:
		if at := (visit{v.Pointer(), v.Type(), inShard}); !f.seen[at] {
			f.seen[at] = true
			f.walk(v.Elem(), inShard)
		}
	case reflect.Interface:
		f.walk(v.Elem(), inShard)
	case reflect.Slice, reflect.Array:
		if v.Type().Elem().Kind() > reflect.Complex128 { // not numbers
			for i := range v.Len() {
				f.walk(v.Index(i), inShard)
			}
		}
	case reflect.Struct:
		if in := v.Type().PkgPath(); !jobPackages.MatchString(in) {
			return // a source's own goroutines may be running
		}
		name, _, _ := strings.Cut(path.Base(v.Type().PkgPath())+"."+v.Type().Name(), "[")
		if inShard || f.declared[name] != accumulatorRole {
			f.loaded[name] = true
		}
		for i := range v.NumField() {
			f.walk(v.Field(i), inShard || f.declared[name] == shardRole)
		}
	}
}
