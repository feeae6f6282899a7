package session

import (
	"cmp"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/parser/suggest"
	"github.com/streamsql/streamsql/repl/render"
	"github.com/streamsql/streamsql/repl/runtime"
	"github.com/streamsql/streamsql/repl/setting"
)

// maxReadDepth bounds .read within .read.
const maxReadDepth = 32

// Command is a dot command or, if its name begins with a backslash, one of psql's.
type Command struct {
	Name string
	// Args shows its arguments, such as "TABLE FILE". One in brackets is optional, and one that ends in ... repeats.
	Args string
	Doc  string
	Run  func(x *runtime.Execution, st *ast.Command) error
}

// Usage returns how the command is written.
func (c Command) Usage() string { return strings.TrimSpace(c.Typed() + " " + c.Args) }

// Typed returns the command's name behind its dot or backslash.
func (c Command) Typed() string {
	if strings.HasPrefix(c.Name, `\`) {
		return c.Name
	}
	return "." + c.Name
}

func (c Command) takes(n int) bool {
	most := len(strings.Fields(c.Args))
	return n >= most-strings.Count(c.Args, "[") && (n <= most || strings.HasSuffix(c.Args, "..."))
}

// testCommands are those that only package golden provides.
var testCommands = []string{"tick", "mock", "feed", "restart"}

func (s *Session) command(x *runtime.Execution, st *ast.Command) error {
	var known []string
	for _, c := range s.Commands {
		switch known = append(known, c.Typed()); {
		case !strings.EqualFold(c.Name, st.Name):
		case !c.takes(len(st.Args)):
			return st.Errorf("usage: %s", c.Usage())
		default:
			return c.Run(x, st)
		}
	}
	if slices.Contains(testCommands, st.Name) {
		return st.Errorf(".%s works only in a test; run this file with streamsql test", st.Name)
	}
	typed := Command{Name: st.Name}.Typed()
	return st.Errorf("there is no command %s%s", typed, suggest.HintOr(typed, known, "known: "+strings.Join(known, ", ")))
}

func (s *Session) mode(x *runtime.Execution, st *ast.Command) error {
	if len(st.Args) == 0 {
		return x.Results.Text(setting.Format.Of(s.settings.Values))
	}
	return s.change(st.Span, option.Given{Name: setting.Format.Name, Value: st.Args[0]})
}

// expand is psql's \x. It turns .mode record on, or goes back to the mode before that.
func (s *Session) expand(x *runtime.Execution, st *ast.Command) error {
	now := setting.Format.Of(s.settings.Values)
	on := now != string(render.Record)
	if len(st.Args) > 0 {
		if on = strings.EqualFold(st.Args[0], "on"); !on && !strings.EqualFold(st.Args[0], "off") {
			return st.Errorf(`usage: \x [on|off]`)
		}
	}
	if now != string(render.Record) {
		s.unexpanded = now
	}
	next, state := cmp.Or(s.unexpanded, setting.Format.Default), "off"
	if on {
		next, state = string(render.Record), "on"
	}
	if x.Interactive {
		x.Notef("Expanded display is %s.", state)
	}
	return s.change(st.Span, option.Given{Name: setting.Format.Name, Value: next})
}

func (s *Session) setTimer(_ *runtime.Execution, st *ast.Command) error {
	word := strings.ToLower(st.Args[0])
	if word != "on" && word != "off" {
		return st.Errorf("usage: .timer on|off")
	}
	s.timer = word == "on"
	return nil
}

func (s *Session) read(x *runtime.Execution, st *ast.Command) error {
	if s.reading == maxReadDepth {
		return st.Errorf(".read is nested more than %d deep; does a file read itself?", maxReadDepth)
	}
	source, err := ReadFile(st.Args[0], s.Path(st.Args[0]))
	if err != nil {
		return st.Errorf("%w", err)
	}
	s.reading++
	defer func() { s.reading-- }()
	return s.RunEach(x.Context, source, x.Results, func(err error) error { return err })
}
