package session

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/parser"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/repl/runtime"
)

const maxScriptBytes = 256 << 20

// ReadFile reads the script at a path, which errors will call by a name.
func ReadFile(name, path string) (*ast.Source, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, Unreadable(name, err)
	}
	defer file.Close()
	return ReadScript(name, file)
}

// ReadScript reads a script to its end.
func ReadScript(name string, r io.Reader) (*ast.Source, error) {
	var text strings.Builder
	switch n, err := io.Copy(&text, io.LimitReader(r, maxScriptBytes+1)); {
	case err != nil:
		return nil, Unreadable(name, err)
	case n > maxScriptBytes:
		return nil, fmt.Errorf("%s is larger than %s, which is too much for a script; if it is data, give the query with -e or -f",
			name, humanize.IBytes(maxScriptBytes))
	}
	return &ast.Source{Name: name, Text: text.String()}, nil
}

// Unreadable says why a file or folder cannot be read, under the name that the user knows.
func Unreadable(name string, err error) error {
	return fmt.Errorf("cannot read %s: %w", name, connectors.Cause(err))
}

// Walk calls visit with each valid statement of some scripts, and of the files that they .read.
// It leaves a pipe alone, and a fault to whoever runs the script.
func Walk(scripts []*ast.Source, variables parser.Variables, resolve func(name string) string, visit func(ast.Statement)) {
	read := map[string]bool{}
	for queue := slices.Clone(scripts); len(queue) > 0; queue = queue[1:] {
		for statement, err := range parser.Statements(queue[0], variables) {
			if err != nil {
				continue
			}
			visit(statement)
			if args := CommandArgs(statement, "read"); len(args) == 1 && !read[args[0]] {
				read[args[0]] = true
				if info, err := os.Stat(resolve(args[0])); err != nil || !info.Mode().IsRegular() {
					continue
				} else if source, err := ReadFile(args[0], resolve(args[0])); err == nil {
					queue = append(queue, source)
				}
			}
		}
	}
}

// CommandArgs returns the arguments of a statement that is a certain dot command, and otherwise nil.
func CommandArgs(statement ast.Statement, name string) []string {
	if c, ok := statement.(*ast.Command); ok && strings.EqualFold(c.Name, name) {
		return append([]string{}, c.Args...)
	}
	return nil
}

// inScript implements runtime.Client.InScript. It parses scripts only when it is asked.
func (s *Session) inScript(digest string) bool {
	Walk(s.unindexed, s.config.Variables, s.Path, func(st ast.Statement) { s.digests[runtime.Digest(st)] = true })
	s.unindexed = nil
	return s.digests[digest]
}
