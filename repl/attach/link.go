// Package attach joins a shell or a script to the server that holds its workspace, through a socket that only the owner can open.
//
// The session runs in the server, with all the owner's rights, and draws its results there. The client has the line editor,
// and lends the session its terminal, standard streams, working folder and environment.
package attach

import (
	"context"
	"encoding/gob"
	"errors"
	"net"
	"slices"
	"sync"

	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/repl/render"
	"github.com/streamsql/streamsql/repl/shell"
	"github.com/streamsql/streamsql/repl/shell/complete"
)

// protocol changes whenever the messages do.
const protocol = 1

// verb says what a message asks of the other side, and so which of its fields count.
type verb uint8

const (
	reply  verb = iota // to the call with its ID
	cancel             // that call

	// A client calls these.
	open       // Hello
	run        // Sources[0]
	runScripts // Sources
	failures
	abort
	completeAt // Text before the cursor and After it; gives Offer
	resize     // Size
	press      // Text, a key; gives OK to stop
	paste      // Text; gives OK if it was taken

	// The server calls these.
	writeOut     // Data
	writeMessage // Data
	readStdin    // gives Data, which is empty at the end
	takeKeyboard // gives OK if there is one
	leaveKeyboard
)

type message struct {
	Verb verb
	ID   uint64

	Hello       *hello
	Sources     []*ast.Source
	Text, After string
	Data        []byte
	Size        size
	Offer       complete.Offer
	OK          bool
	// Failure is the error of a reply, and Known its place among knownErrors, plus one.
	Failure string
	Known   int
}

type size struct{ Columns, Lines int }

// hello is what a session knows of its user.
type hello struct {
	Protocol    int
	Dir         string
	Environment []string
	Variables   map[string]string
	Settings    []option.Given
	Interactive bool
	HasStdin    bool
	PipeLimit   int64 // of what the shell keeps of its standard input

	OutIsTerminal, MessagesIsTerminal bool
	Size                              size
	Palette                           render.Palette
}

// knownErrors keep their identity across the link.
var knownErrors = []error{shell.ErrQuit, render.ErrClosed}

var errGone = errors.New("the connection to the workspace's server has ended")

// link lets each side of a connection call the other. Calls run side by side.
type link struct {
	socket net.Conn
	handle func(context.Context, message) (message, error)
	gone   chan struct{} // is closed when the connection has ended

	sending sync.Mutex
	encoder *gob.Encoder

	mu      sync.Mutex
	lastID  uint64
	waiting map[uint64]chan message
	running map[uint64]context.CancelFunc
}

func newLink(socket net.Conn, handle func(context.Context, message) (message, error)) *link {
	return &link{
		socket: socket, handle: handle, gone: make(chan struct{}), encoder: gob.NewEncoder(socket),
		waiting: map[uint64]chan message{}, running: map[uint64]context.CancelFunc{},
	}
}

// serve answers calls until the connection ends, which cancels them, as the end of ctx does. wait then waits for them.
func (l *link) serve(ctx context.Context) (wait func()) {
	var calls sync.WaitGroup
	ctx, cancelAll := context.WithCancel(ctx)
	defer cancelAll()
	defer close(l.gone)
	defer l.socket.Close()
	for decoder := gob.NewDecoder(l.socket); ; {
		var m message
		if decoder.Decode(&m) != nil {
			return calls.Wait
		}
		l.mu.Lock()
		switch {
		case m.Verb == reply && l.waiting[m.ID] != nil:
			l.waiting[m.ID] <- m
			delete(l.waiting, m.ID)
		case m.Verb == cancel && l.running[m.ID] != nil:
			l.running[m.ID]()
		case m.Verb > cancel:
			ctx, stop := context.WithCancel(ctx)
			l.running[m.ID] = stop
			calls.Go(func() {
				defer stop()
				l.answer(ctx, m)
			})
		}
		l.mu.Unlock()
	}
}

func (l *link) answer(ctx context.Context, call message) {
	var answer message
	err := engine.Guard(func() (err error) {
		answer, err = l.handle(ctx, call)
		return err
	})
	if answer.Verb, answer.ID = reply, call.ID; err != nil {
		answer.Failure, answer.Known = err.Error(), 1+slices.IndexFunc(knownErrors, func(known error) bool { return errors.Is(err, known) })
	}
	l.mu.Lock()
	delete(l.running, call.ID)
	l.mu.Unlock()
	l.send(answer)
}

// send ends the connection if it fails.
func (l *link) send(m message) {
	l.sending.Lock()
	defer l.sending.Unlock()
	if l.encoder.Encode(m) != nil {
		_ = l.socket.Close()
	}
}

// call returns the other side's answer. The end of ctx is passed on, and the answer is still awaited.
func (l *link) call(ctx context.Context, m message) (message, error) {
	answers := make(chan message, 1)
	l.mu.Lock()
	l.lastID++
	m.ID, l.waiting[l.lastID] = l.lastID, answers
	l.mu.Unlock()
	l.send(m)
	defer context.AfterFunc(ctx, func() { l.send(message{Verb: cancel, ID: m.ID}) })()
	select {
	case m = <-answers:
	case <-l.gone:
		if len(answers) == 0 {
			return message{}, errGone
		}
		m = <-answers
	}
	switch {
	case m.Known > 0:
		return m, knownErrors[m.Known-1]
	case m.Failure != "":
		return m, errors.New(m.Failure)
	}
	return m, nil
}

// ask is call, for one that ends by itself.
func (l *link) ask(m message) (message, error) { return l.call(context.Background(), m) }
