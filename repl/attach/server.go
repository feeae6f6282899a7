package attach

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/streamsql/streamsql/connectors/file"
	"github.com/streamsql/streamsql/connectors/file/spool"
	"github.com/streamsql/streamsql/repl/render"
	"github.com/streamsql/streamsql/repl/runtime"
	"github.com/streamsql/streamsql/repl/session"
	"github.com/streamsql/streamsql/repl/shell"
	"github.com/streamsql/streamsql/repl/shell/complete"
)

// shutdownGrace is how long a shutdown waits for a client to take the last of its output.
const shutdownGrace = 5 * time.Second

// Server runs the sessions of those who attach.
type Server struct {
	Runtime   *runtime.Runtime
	Publisher *runtime.Publisher
	// Config is the server's own. A session starts from its settings and variables, and a job prints to its console once its client has gone.
	Config session.Config
}

// Serve takes connections until ctx ends. It then closes the listener, stops their statements gracefully, and returns once those have ended.
func (s Server) Serve(ctx context.Context, listener net.Listener) {
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	var sessions sync.WaitGroup
	defer sessions.Wait()
	for {
		socket, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil { // the process may be out of files for a while
			time.Sleep(100 * time.Millisecond)
			continue
		}
		sessions.Go(func() { s.serveClient(ctx, socket) })
	}
}

// attached is the server's side of one client.
type attached struct {
	Server
	link    *link
	closing context.Context
	size    atomic.Pointer[size]
	console atomic.Pointer[render.Console]
	view    atomic.Pointer[render.KeyHandler] // while it has the keyboard

	// isRunning is set while a statement is, whose output nobody else wants.
	isRunning atomic.Bool

	mu      sync.Mutex // is held by each call that uses the session
	session *session.Session
	spool   *spool.Spool // or nil
}

func (s Server) serveClient(ctx context.Context, socket net.Conn) {
	a := &attached{Server: s, closing: ctx}
	a.link = newLink(socket, a.handle)
	defer context.AfterFunc(ctx, func() {
		_ = socket.SetDeadline(time.Now().Add(shutdownGrace))
		a.mu.Lock()
		defer a.mu.Unlock()
		_ = socket.SetReadDeadline(time.Now().Add(100 * time.Millisecond)) // enough to send the last answer
	})()
	a.link.serve(ctx)()
	if a.spool != nil {
		_ = a.spool.Close() // nothing of it is needed any more
	}
}

var errNotOpen = errors.New("the session has not been opened")

func (a *attached) handle(ctx context.Context, m message) (answer message, err error) {
	switch view := a.view.Load(); m.Verb {
	case abort:
		a.Runtime.Abort()
	case resize:
		if a.size.Store(&m.Size); a.console.Load() != nil {
			a.console.Load().Resized()
		}
	case press:
		answer.OK = view != nil && (*view).Press(render.Key(m.Text))
	case paste:
		answer.OK = view != nil && (*view).Paste(m.Text)
	default:
		return a.useSession(ctx, m)
	}
	return answer, nil
}

func (a *attached) useSession(ctx context.Context, m message) (answer message, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch s := a.session; {
	case m.Verb == open:
		err = a.open(m.Hello)
	case s == nil:
		err = errNotOpen
	case m.Verb == completeAt:
		answer.Offer = complete.New(ctx, s).At(m.Text, m.After)
	case m.Verb == failures:
		err = s.Failures()
	default:
		a.isRunning.Store(true)
		defer a.isRunning.Store(false)
		for _, source := range m.Sources {
			if err = s.Run(ctx, source); err != nil {
				break
			}
		}
		if m.Verb == runScripts {
			err = s.EndScripts(ctx, err)
		}
		_ = a.Publisher.Sync(ctx) // so that the server's other clients now see what it has done
		if a.closing.Err() != nil {
			err = cmp.Or(err, errors.New("the workspace's server is shutting down"))
		}
	}
	return answer, err
}

func (a *attached) open(h *hello) (err error) {
	if h == nil || h.Protocol != protocol {
		return errors.New("the workspace's server is another version of streamsql; attach with that one")
	}
	config := a.Config
	config.Dir, config.Interactive, config.Stdin = h.Dir, h.Interactive, nil
	for _, given := range h.Settings {
		if config.Settings, err = config.Settings.With(given); err != nil {
			return err
		}
	}
	config.Variables.Values = maps.Clone(config.Variables.Values)
	maps.Copy(config.Variables.Values, h.Variables)
	config.Variables.Env = func(name string) (string, bool) {
		for _, entry := range h.Environment {
			if value, ok := strings.CutPrefix(entry, name+"="); ok {
				return value, true
			}
		}
		return os.LookupEnv(name)
	}
	if h.HasStdin && h.Interactive {
		a.spool = spool.New(io.NopCloser(&stdin{link: a.link}), spool.MemoryBytes, h.PipeLimit)
		config.Stdin = a.spool
	} else if h.HasStdin {
		config.Stdin = file.OtherStdin(&stdin{link: a.link})
	}
	a.size.Store(&h.Size)
	config.Console = render.NewConsole(a.output(writeOut, h.OutIsTerminal), a.output(writeMessage, h.MessagesIsTerminal))
	config.Console.SetPalette(h.Palette)
	config.Console.Keyboard = a.takeKeyboard
	a.console.Store(config.Console)
	if h.Interactive {
		a.session = shell.NewSession(a.Runtime, config)
		config.Console.Notef("Attached to the workspace's server. Its jobs go on when you leave.")
	} else {
		a.session = session.New(a.Runtime, config)
	}
	return nil
}

func (a *attached) takeKeyboard(view render.KeyHandler) (release func()) {
	a.view.Store(&view)
	if answer, _ := a.link.ask(message{Verb: takeKeyboard}); !answer.OK {
		return nil
	}
	return func() {
		_, _ = a.link.ask(message{Verb: leaveKeyboard}) // a client that has gone has left it
		a.view.Store(nil)
	}
}

// output is one of a client's streams.
type output struct {
	*attached
	verb verb
}

// screen is one that is a terminal.
type screen struct{ *output }

func (a *attached) output(v verb, isTerminal bool) io.Writer {
	if isTerminal {
		return screen{&output{a, v}}
	}
	return &output{a, v}
}

// Size implements render.Screen.
func (s screen) Size() (columns, lines int) { return s.size.Load().Columns, s.size.Load().Lines }

// Write sends what the client's background jobs say after it has gone to the server's own console.
func (o *output) Write(data []byte) (int, error) {
	_, err := o.link.ask(message{Verb: o.verb, Data: data})
	switch {
	case !errors.Is(err, errGone):
		return len(data), err
	case o.isRunning.Load():
		return len(data), nil
	case o.verb == writeOut:
		return o.Config.Console.Write(data)
	}
	return len(data), o.Config.Console.WriteMessage(data)
}

// stdin is a client's standard input.
type stdin struct {
	link *link
	rest []byte
}

func (s *stdin) Read(into []byte) (int, error) {
	if len(s.rest) == 0 {
		answer, err := s.link.ask(message{Verb: readStdin})
		if s.rest = answer.Data; len(s.rest) == 0 {
			return 0, cmp.Or(err, io.EOF)
		}
	}
	n := copy(into, s.rest)
	s.rest = s.rest[n:]
	return n, nil
}
