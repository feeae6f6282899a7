package main

import (
	"bufio"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/streamsql/streamsql/engine/xslices"
)

// screen is as much of a terminal as the program may use. Any other control code is an error.
type screen struct {
	columns, lines int
	cells          [][]cell // with those that have scrolled off
	row, column    int
	noWrap         bool
	takesPastes    bool
	style          string   // that of the next character
	styles         []string // every one that has been used
}

// cell is a character, or nothing for the right half of a wide one. Its style is the parameters of its codes, as in ";1;33".
type cell struct{ text, style string }

func lineText(line []cell) string {
	return strings.TrimRight(xslices.Join(line, "", func(c cell) string { return c.text }), " ")
}

func (s *screen) top() int { return max(len(s.cells)-s.lines, 0) }

// text returns all that is on the screen or has scrolled off it.
func (s *screen) text() string {
	return strings.TrimRight(xslices.Join(s.cells, "\n", lineText), "\n")
}

// readCode returns a character, or a whole control sequence.
func readCode(r *bufio.Reader) (string, error) {
	c, _, err := r.ReadRune()
	code := string(c)
	for err == nil && code[0] == '\x1b' && (len(code) < 3 || c < '@') {
		c, _, err = r.ReadRune()
		code += string(c)
	}
	return code, err
}

func (s *screen) apply(code string) error {
	switch code {
	case "\r":
		s.column = 0
	case "\n":
		s.row++
	case "\x1b[?7l", "\x1b[?7h":
		s.noWrap = code == "\x1b[?7l"
	case "\x1b[?2004l", "\x1b[?2004h":
		s.takesPastes = code == "\x1b[?2004h"
	case "\x1b[2K":
		*s.line() = nil
	case "\x1b[J", "\x1b[K":
		if *s.line() = (*s.line())[:min(s.column, len(*s.line()))]; code == "\x1b[J" {
			clear(s.cells[s.row+1:])
		}
	default:
		return s.applyOther(code)
	}
	s.line()
	return nil
}

func (s *screen) applyOther(code string) error {
	if code[0] >= ' ' {
		s.put(code)
		return nil
	}
	n, _ := strconv.Atoi(strings.TrimPrefix(code[:len(code)-1], "\x1b["))
	switch code[len(code)-1] {
	case 'A':
		s.row = max(s.row-n, s.top())
	case 'C':
		s.column = min(s.column+n, s.columns-1)
	case 'm':
		if s.style += ";" + code[2:len(code)-1]; code == "\x1b[0m" {
			s.style = ""
		}
		if !slices.Contains(s.styles, code) {
			s.styles = append(s.styles, code)
		}
	default:
		return fmt.Errorf("the terminal was sent %q", code)
	}
	return nil
}

func (s *screen) line() *[]cell {
	for len(s.cells) <= s.row {
		s.cells = append(s.cells, nil)
	}
	return &s.cells[s.row]
}

func (s *screen) put(character string) {
	width := max(runewidth.StringWidth(character), 1)
	if s.column+width > s.columns {
		if s.noWrap {
			return
		}
		s.row, s.column = s.row+1, 0
	}
	line := s.line()
	for len(*line) < s.column+width {
		*line = append(*line, cell{text: " "})
	}
	copy((*line)[s.column:], []cell{{character, s.style}, {"", s.style}}[:width])
	s.column += width
}
