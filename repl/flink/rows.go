package flink

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/disk"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/planner/flinksql"
	"github.com/streamsql/streamsql/repl/runtime"
	"github.com/streamsql/streamsql/repl/session"
)

// replies returns each tagged row of a query, and then io.EOF.
type replies func(context.Context) (string, error)

// printRows shows a query's rows as a local result is shown, by being one: they are the
// standard input of a session. That is a file if the query ends, and otherwise a pipe.
func printRows(ctx context.Context, config session.Config, job *flinksql.Job, next replies) error {
	if !job.Finite {
		ctx, stop := context.WithCancel(ctx)
		pipe, input := io.Pipe()
		copied := make(chan error)
		go func() {
			err := copyRows(ctx, input, job, next)
			input.Close()
			copied <- err
		}()
		config.Stdin = pipe
		err := session.New(runtime.New(runtime.Config{}), config).RunScripts(ctx, selectAll(job))
		stop()
		pipe.Close()
		return cmp.Or(err, <-copied)
	}
	file, err := disk.CreateNameless("")
	if err != nil {
		return err
	}
	defer file.Close()
	buffered := bufio.NewWriter(file)
	if err := cmp.Or(copyRows(ctx, buffered, job, next), buffered.Flush()); err != nil {
		return err
	} else if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	config.Stdin = file
	return session.New(runtime.New(runtime.Config{}), config).RunScripts(ctx, selectAll(job))
}

func copyRows(ctx context.Context, to io.Writer, job *flinksql.Job, next replies) error {
	for {
		line, err := next(ctx)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		switch row := line[1:]; {
		case line[0] == '-' && !job.Updating:
			return errors.New("Flink took a row back from a result that should only grow; this is a bug in streamsql") //nolint:staticcheck // a name
		case line[0] == '-':
			line = `{"op":"d","before":` + row + `}`
		case job.Updating:
			line = `{"op":"c","after":` + row + `}`
		default:
			line = row
		}
		if _, err := io.WriteString(to, line+"\n"); err != nil {
			return err
		}
	}
}

func selectAll(job *flinksql.Job) *ast.Source {
	format := "json"
	if job.Updating {
		format = "debezium-json"
	}
	columns := xslices.Join(job.Result, ", ", func(f column.Field) string {
		if f.Type.Kind == column.Null {
			f.Type = column.Boolean.Type()
		}
		return "`" + strings.ReplaceAll(f.Name, "`", "``") + "` " + f.Type.String()
	})
	return &ast.Source{Name: "Flink's result",
		Text: "SELECT * FROM stdin(format => '" + format + "', columns => " + column.QuoteText(columns) + ")"}
}
