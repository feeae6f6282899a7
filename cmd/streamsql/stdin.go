package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/streamsql/streamsql/connectors/file/pipe"
	"github.com/streamsql/streamsql/connectors/file/spool"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/parser"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/repl/session"
)

// sniffBytes is the most that is read to tell data from a script.
const sniffBytes = 64 << 10

var pipeLimit = option.Size(option.Spec{Name: "pipe-limit", Default: "4GiB", Doc: "the most disk that -i keeps a pipe in; the oldest lines then go"})

const dataHint = `To query it as the table stdin, use one of:
  … | streamsql -i
  … | streamsql -e "SELECT * FROM stdin"`

func (a *app) addShellFlags(root *cobra.Command) {
	root.Flags().BoolVarP(&a.interactive, "interactive", "i", false, "open the shell after any script; a pipe is then the table stdin")
	root.Flags().Var(action{argument: "SIZE", initial: pipeLimit.Default, set: func(value string) (err error) {
		a.pipeOptions, err = option.Bind("streamsql", []option.Spec{pipeLimit.Spec}, []option.Given{{Name: pipeLimit.Name, Value: value}})
		return err
	}}, pipeLimit.Name, pipeLimit.Doc)
}

// keepStdin makes standard input a table that the shell can read again and again, unless it is the keyboard.
func (a *app) keepStdin() (release func()) {
	switch info, err := os.Stdin.Stat(); {
	case err != nil || term.IsTerminal(int(os.Stdin.Fd())):
		return func() {}
	case info.Mode().IsRegular():
		a.Stdin = os.Stdin
		return func() {}
	}
	kept := spool.New(pipe.Borrow(os.Stdin), spool.MemoryBytes, pipeLimit.Of(a.pipeOptions))
	a.Stdin = kept
	return func() { _ = kept.Close() } // nothing of it is needed any more
}

// readStdinScript refuses data as soon as it has seen a line of it, since its end may never come.
func readStdinScript() (*ast.Source, error) {
	in := bufio.NewReaderSize(os.Stdin, sniffBytes)
	var head []byte
	for len(head) < sniffBytes {
		line, readErr := in.ReadSlice('\n')
		head = append(head, line...)
		if sure, err := parser.Sniff(string(head)); err != nil {
			return nil, fmt.Errorf("standard input is read as the script, and %w\n%s", err, dataHint)
		} else if sure || readErr != nil { // ReadScript meets readErr again
			break
		}
	}
	return session.ReadScript("stdin", io.MultiReader(bytes.NewReader(head), in))
}
