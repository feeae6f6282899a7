package terminal

import (
	"errors"
	"syscall"
)

// Resized is no signal, since Windows sends none when the terminal changes its size.
const Resized = syscall.Signal(-1)

var errWindows = errors.New("keys cannot be read from a console of Windows")

type device struct{}

// Open always fails, so there is no shell, and a live view takes no keys.
func Open() (*Terminal, error) { return nil, errWindows }

// SetMode fails as Open does.
func (*Terminal) SetMode(Mode) error { return errWindows }

// Shield fails as Open does.
func (*Terminal) Shield() error { return errWindows }

// Close fails as Open does.
func (*Terminal) Close() error { return errWindows }

func (*Terminal) fill() (int, error) { return 0, errWindows }
