package repl

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/c-bata/go-prompt"

	"github.com/streamsql/streamsql/repl/session"
)

const (
	historyFile    = ".streamsql_history" // in the home folder
	historyEntries = 1000                 // that are loaded
)

// history holds past statements, each folded onto one line, the latest last.
// Its file has them without their credentials.
type history struct {
	entries []string
	file    *os.File // or nil

	sought, recalled string // by the last Ctrl-R
	recalledAt       int
}

// openHistory returns a history that works even with an error, but is then not saved.
func openHistory() (*history, error) {
	h := new(history)
	home, err := os.UserHomeDir()
	if err != nil {
		return h, err
	}
	path := filepath.Join(home, historyFile)
	saved, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return h, err
	}
	for line := range strings.Lines(string(saved)) {
		h.entries = append(h.entries, fold(strings.TrimSuffix(line, "\n")))
	}
	h.entries = h.entries[max(0, len(h.entries)-historyEntries):]
	h.file, err = session.OpenPrivate(path)
	return h, err
}

func (h *history) add(statement string) error {
	entry := fold(statement)
	if entry == "" || len(h.entries) > 0 && h.entries[len(h.entries)-1] == entry {
		return nil
	}
	if h.entries = append(h.entries, entry); h.file == nil {
		return nil
	}
	if _, err := fmt.Fprintln(h.file, fold(session.MaskCredentials(statement))); err != nil {
		h.close()
		return fmt.Errorf("history is no longer saved: %w", err)
	}
	return nil
}

// recall replaces what is typed with the latest statement that contains it or, if repeated, the one before.
func (h *history) recall(b *prompt.Buffer) {
	if b.Text() != h.recalled || h.recalled == "" {
		h.sought, h.recalledAt = strings.ToLower(b.Text()), len(h.entries)
	}
	for i, entry := range slices.Backward(h.entries[:h.recalledAt]) {
		if strings.Contains(strings.ToLower(entry), h.sought) {
			b.CursorRight(len(b.Text()))
			b.DeleteBeforeCursor(len([]rune(b.Text())))
			b.InsertText(entry, false, true)
			h.recalled, h.recalledAt = entry, i
			return
		}
	}
}

func (h *history) close() {
	if h.file != nil {
		h.file.Close()
		h.file = nil
	}
}
