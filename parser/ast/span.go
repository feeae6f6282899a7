// Package ast defines the syntax tree of streamsql's dialect, and errors that point into its source.
//
// Nodes are plain structs, held by pointer behind closed interfaces. Names keep their spelling and
// nothing is resolved. A node may be shared by two parents, so treat a tree as read-only.
package ast

import (
	"strings"
	"unicode/utf8"
)

// Source is a text of SQL, with the name that errors call it by.
type Source struct {
	Name string
	Text string
}

// Span is the bytes [Start, End) of a source. The zero Span is nowhere.
type Span struct {
	Source     *Source
	Start, End int
}

// Node is anything that has a place in a source. Nodes implement it by embedding a Span.
type Node interface {
	Pos() Span
}

// Pos returns the span itself.
func (s Span) Pos() Span { return s }

// Text returns the text as written, with variables unexpanded.
func (s Span) Text() string {
	if s.Source == nil {
		return ""
	}
	return s.Source.Text[s.Start:s.End]
}

// To returns the smallest span that covers both s and other, which share a source.
func (s Span) To(other Span) Span {
	if s.Source == nil {
		return other
	}
	if other.Source == nil {
		return s
	}
	return Span{s.Source, min(s.Start, other.Start), max(s.End, other.End)}
}

// Extend widens the span to cover other too.
func (s *Span) Extend(other Span) { *s = s.To(other) }

// LineColumn returns where the span starts, counting lines and characters from 1.
func (s Span) LineColumn() (line, column int) {
	if s.Source == nil {
		return 0, 0
	}
	before := s.Source.Text[:s.Start]
	lineStart := strings.LastIndexByte(before, '\n') + 1
	return strings.Count(before, "\n") + 1, utf8.RuneCountInString(before[lineStart:]) + 1
}

// Ident is one name, without its quotes. Where it is optional, an empty Name means that it is absent.
type Ident struct {
	Span
	Name   string
	Quoted bool
}
