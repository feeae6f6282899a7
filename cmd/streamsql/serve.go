package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/repl/attach"
	"github.com/streamsql/streamsql/repl/pgwire"
	"github.com/streamsql/streamsql/repl/runtime"
	"github.com/streamsql/streamsql/repl/runtime/guest"
	"github.com/streamsql/streamsql/repl/server"
	"github.com/streamsql/streamsql/repl/shell"
	"github.com/streamsql/streamsql/repl/status"
)

func (a *app) serveCommand() *cobra.Command {
	config := server.Config{Address: "127.0.0.1:5433", Clients: pgwire.Config{
		Connections: pgwire.DefaultConnections, Limits: guest.Limits{Time: pgwire.DefaultStatementTime, Memory: pgwire.DefaultClientMemory},
	}}
	command := &cobra.Command{
		Use:   "serve",
		Short: "Keep views up to date, and serve them to PostgreSQL's clients",
		Long: `Keeps the jobs of a workspace or a script running, and lets psql, drivers and
dashboards read its tables in memory and materialized views. Their password is
` + server.PasswordVariable + `, or else the one in the workspace's file "password".
streamsql --workspace DIR attaches to the server, with the owner's full rights.`,
		Example: "  streamsql serve --workspace shop -f setup.sql\n  PGPASSWORD=$(cat shop/password) psql -h 127.0.0.1 -p 5433",
		Args:    noArguments,
		RunE:    func(c *cobra.Command, _ []string) error { return a.serve(c.Context(), config) },
	}
	flags, clients := command.Flags(), &config.Clients
	flags.SortFlags = false
	a.addScriptFlags(command, "run these statements first", "run the statements in a file first")
	a.addProcessFlags(command)
	flags.Var(action{"ADDR", config.Address, func(value string) (err error) {
		config.Address, err = status.ParseAddress(value)
		return err
	}}, "listen", "where to listen; any address but loopback needs TLS")
	flags.StringVar(&config.TLSCert, "tls-cert", "", "a `FILE` with a certificate and its chain, as PEM; every client must then use TLS")
	flags.StringVar(&config.TLSKey, "tls-key", "", "a `FILE` with its key")
	flags.Var(limit("N", strconv.Itoa(clients.Connections), "a number above zero", func(value string) bool {
		clients.Connections, _ = strconv.Atoi(value)
		return clients.Connections > 0
	}), "max-connections", "the most clients at once")
	flags.Var(limit("TIME", "1m", "a length of time such as 30s", func(value string) (ok bool) {
		clients.Limits.Time, ok = text.ParseDuration(value)
		return ok && clients.Limits.Time >= time.Millisecond
	}), "statement-timeout", "the longest that a client's query may run")
	flags.Var(limit("SIZE", humanize.IBytes(pgwire.DefaultClientMemory), "a size of 8MB or more", func(value string) bool {
		bytes, err := humanize.ParseBytes(value)
		clients.Limits.Memory = int64(bytes)
		return err == nil && clients.Limits.Memory >= 8e6
	}), "client-memory", "the most memory for one client's queries")
	return command
}

// limit is a flag whose value must be as wanted describes.
func limit(argument, initial, wanted string, take func(string) bool) action {
	return action{argument, initial, func(value string) error {
		if !take(value) {
			return errors.New("write " + wanted)
		}
		return nil
	}}
}

func (a *app) serve(ctx context.Context, config server.Config) error {
	if a.workspace == "" && a.scripts == nil {
		return errors.New("there is nothing to serve; give --workspace, or a script with -f")
	} else if err := a.checkFolders(); err != nil {
		return err
	}
	a.started, a.adHoc, a.Stdin = true, false, os.Stdin
	sources, err := a.readScripts()
	if err != nil {
		return err
	}
	process, stop, err := a.startMonitoring()
	if err != nil {
		return err
	}
	defer stop()
	if process.Workspace = a.workspace; process.Log == nil { // which would tell of it
		a.JobFailed = func(err error) { a.Console.Notef("Warning: a job has failed: %v", err) }
	}
	config.Workspace, config.Owner = a.workspace, a.Config
	listening, err := server.New(config)
	if err != nil {
		return err
	}
	rt := runtime.New(process)
	return shell.UntilInterrupted(ctx, rt.Abort, func(ctx context.Context) error { return listening.Run(ctx, rt, sources...) })
}

// attach runs the shell or the scripts in the server that holds the workspace.
func (a *app) attach(ctx context.Context, socket net.Conn) error {
	if a.ui != "" {
		return fmt.Errorf("a server holds the workspace %s, and runs its jobs; give --ui to that", a.workspace)
	}
	sources, err := a.readScripts()
	if err != nil {
		return err
	}
	if a.Interactive && !term.IsTerminal(int(os.Stdin.Fd())) {
		a.Stdin = os.Stdin
	}
	return a.runOn(ctx, attach.NewClient(socket, a.Config, pipeLimit.Of(a.pipeOptions)), sources)
}
