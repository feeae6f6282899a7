// Package terminal reads keys from the controlling terminal, and always leaves it as it was found.
package terminal

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/repl/render"
)

// Mode is how the terminal treats what is typed. In none of them is it echoed or held until Enter.
type Mode uint8

// The modes.
const (
	Running Mode = iota // Ctrl-C is a signal
	Editing             // Ctrl-C is a key, and pastes are marked
)

// Terminal is the controlling terminal. It is for one goroutine at a time.
type Terminal struct {
	device
	tty   *os.File
	typed []byte
}

// File returns the terminal, for writing to it.
func (t *Terminal) File() *os.File { return t.tty }

// Next waits for a key. It fails when ctx ends or the terminal is gone.
func (t *Terminal) Next(ctx context.Context) (Key, error) {
	for quiet := false; ctx.Err() == nil; {
		if key, used := nextKey(t.typed, quiet); used > 0 {
			t.typed = t.typed[used:]
			return key, nil
		}
		n, err := t.fill()
		if err != nil {
			return Key{}, err
		}
		quiet = n == 0
	}
	return Key{}, ctx.Err()
}

// DropTypedAhead forgets the keys that were waiting, as Ctrl-C does in other shells.
func (t *Terminal) DropTypedAhead() { t.typed = nil }

const ctrlC = "\x03"

var viewKeys = map[string]render.Key{
	"\x1b[A": render.Up, "\x1b[B": render.Down, "\x1b[C": render.Right, "\x1b[D": render.Left,
	"\x1b[5~": render.PageUp, "\x1b[6~": render.PageDown,
	"\x1b[H": render.Home, "\x1b[1~": render.Home, "\x1b[F": render.End, "\x1b[4~": render.End,
	"\r": render.Enter, "\n": render.Enter, "\x1b": render.Esc, "\t": render.Tab, "\x1b[Z": render.BackTab,
	"\x7f": render.Backspace, "\b": render.Backspace,
}

// forView returns the keys that a live view knows in what was typed.
func (k Key) forView() []render.Key {
	// The arrows of a terminal in application mode differ in one byte.
	if key, ok := viewKeys[strings.Replace(k.Code, "\x1bO", "\x1b[", 1)]; ok {
		return []render.Key{key}
	} else if len(k.Code) == 2 && k.Code[0] == escape { // a view has no use for Alt, so this is Esc and a quick next key
		return []render.Key{render.Esc, render.Key(k.Code[1:])}
	}
	return xslices.Map(strings.Split(k.Text, ""), func(character string) render.Key { return render.Key(character) })
}

// ForwardKeys passes keys to a live view, and calls stop if that asks to, until it is released. What was
// typed before it began is kept for the prompt, and so is a paste that the view does not take.
func (t *Terminal) ForwardKeys(view render.KeyHandler, stop func()) (release func()) {
	kept := t.typed
	if t.typed = nil; strings.Contains(string(kept), ctrlC) { // it came too soon to be a signal
		stop()
	}
	ctx, cancel := context.WithCancel(context.Background())
	var reader sync.WaitGroup
	reader.Go(func() {
		for key, err := t.Next(ctx); err == nil; key, err = t.Next(ctx) {
			switch {
			case key.Pasted && !view.Paste(key.Text):
				kept = append(kept, pasteStart+key.Text+pasteEnd...)
			case !key.Pasted && (key.Code == ctrlC || slices.ContainsFunc(key.forView(), view.Press)):
				stop()
				return
			}
		}
	})
	return func() {
		cancel()
		reader.Wait()
		t.typed = append(kept, t.typed...)
	}
}
