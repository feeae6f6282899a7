package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/parser"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/repl/runtime"
	"github.com/streamsql/streamsql/repl/session"
	"github.com/streamsql/streamsql/repl/setting"
	"github.com/streamsql/streamsql/repl/status"
)

// action is a pflag.Value that acts as it is parsed, so that -e and -f keep their order.
type action struct {
	argument, initial string
	set               func(string) error
}

func (f action) Type() string           { return f.argument }
func (f action) String() string         { return f.initial }
func (f action) Set(value string) error { return f.set(value) }

func (a *app) addFlags(root *cobra.Command) {
	own, shared := root.Flags(), root.PersistentFlags()
	own.SortFlags, shared.SortFlags = false, false
	a.addScriptFlags(root, "run these statements", "run the statements in a file")
	a.addShellFlags(root)
	a.addProcessFlags(root)

	a.Variables = parser.Variables{Values: map[string]string{}, Env: os.LookupEnv}
	shared.Var(assignments("NAME=VALUE", a.Variables.Values), "var", "fill in ${NAME}, as a value and never as SQL; may repeat")
	for _, spec := range setting.Specs() {
		set := func(value string) (err error) {
			a.Settings, err = a.Settings.With(option.Given{Name: spec.Name, Value: value})
			return err
		}
		if spec.Default == "false" {
			shared.BoolFunc(spec.Name, spec.Doc, set)
		} else {
			shared.Var(action{argument: "VALUE", initial: spec.Default, set: set}, spec.Name, spec.Doc)
		}
	}
}

// addProcessFlags adds those of a process that runs jobs.
func (a *app) addProcessFlags(command *cobra.Command) {
	command.Flags().Var(action{argument: "DIR", set: a.setWorkspace}, "workspace", "keep tables, views, alerts and running jobs in a folder, and bring them back")
	command.Flags().Var(action{argument: "ADDR", set: a.setUI}, "ui", "serve a status page, /metrics and /healthz; a port alone is on loopback")
}

// addScriptFlags adds -e and -f, with what the command does with each.
func (a *app) addScriptFlags(command *cobra.Command, withText, withFile string) {
	command.Flags().VarP(action{argument: "SQL", set: a.addText}, "execute", "e", withText+"; may repeat")
	command.Flags().VarP(action{argument: "FILE", set: a.addFile}, "file", "f", withFile+"; may repeat")
}

// assignments is a flag that adds to a map. form is how its argument is written.
func assignments(form string, into map[string]string) action {
	return action{argument: form, set: func(assignment string) error {
		name, value, ok := strings.Cut(assignment, "=")
		if !ok || name == "" {
			return errors.New("write " + form)
		}
		into[name] = value
		return nil
	}}
}

// addCompletions tells the scripts of `streamsql completion` what the flags take.
func addCompletions(root *cobra.Command) {
	for flag, values := range map[string][]string{
		"format": setting.Formats, "emit": setting.Emits, "on-change": setting.Policies, "execute": nil,
	} {
		cobra.CheckErr(root.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
	}
	cobra.CheckErr(root.MarkFlagFilename("file", "sql"))
}

func (a *app) addText(sql string) error {
	a.adHoc = true
	a.scripts = append(a.scripts, func() (*ast.Source, error) { return &ast.Source{Name: "-e", Text: sql}, nil })
	return nil
}

func (a *app) addFile(path string) error {
	a.scripts = append(a.scripts, func() (*ast.Source, error) { return session.ReadFile(path, path) })
	return nil
}

func (a *app) setWorkspace(dir string) error {
	if a.workspace = dir; dir == "" {
		return errors.New("name a folder")
	}
	return nil
}

func (a *app) setUI(text string) (err error) {
	a.ui, err = status.ParseAddress(text)
	return err
}

// startMonitoring gives a runtime its log, if nobody is there to watch, and its status page.
func (a *app) startMonitoring() (config runtime.Config, stop func(), err error) {
	if !a.adHoc && !term.IsTerminal(int(os.Stderr.Fd())) {
		config.Log = slog.New(slog.NewTextHandler(os.Stderr, nil))
	}
	if a.ui == "" {
		return config, func() {}, nil
	}
	config.Board = new(status.Board)
	server, err := status.Serve(a.ui, config.Board)
	if err != nil {
		return config, nil, fmt.Errorf("cannot serve the status page: %w; give --ui another address", err)
	}
	a.Console.Notef("The status page is at %s", server.URL)
	return config, func() { _ = server.Close() }, nil
}
