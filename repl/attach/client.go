package attach

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync"

	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/repl/render"
	"github.com/streamsql/streamsql/repl/session"
	"github.com/streamsql/streamsql/repl/setting"
	"github.com/streamsql/streamsql/repl/shell"
	"github.com/streamsql/streamsql/repl/shell/complete"
)

// Client is the shell.Backend of a session in a server.
type Client struct {
	link      *link
	config    session.Config
	pipeLimit int64

	mu      sync.Mutex
	release func() // of the keyboard, while the server has it
}

// NewClient returns the client on a connection from Dial. pipeLimit bounds what an interactive session keeps of its standard input.
func NewClient(socket net.Conn, config session.Config, pipeLimit int64) *Client {
	c := &Client{config: config, pipeLimit: pipeLimit}
	c.link = newLink(socket, c.handle)
	go c.link.serve(context.Background()) // nobody waits for its calls, since one may be reading standard input
	return c
}

// Open implements shell.Backend.
func (c *Client) Open(ctx context.Context) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	console := c.config.Console
	h := &hello{
		Protocol: protocol, Dir: dir, Environment: os.Environ(), Variables: c.config.Variables.Values,
		Interactive: c.config.Interactive, HasStdin: c.config.Stdin != nil, PipeLimit: c.pipeLimit,
		OutIsTerminal: console.IsTerminal(), MessagesIsTerminal: console.MessagesIsTerminal(), Size: c.size(), Palette: console.Palette(),
	}
	for _, spec := range setting.Specs() {
		if spec.In(c.config.Settings.Values) {
			h.Settings = append(h.Settings, spec.Given(c.config.Settings.Values))
		}
	}
	_, err = c.link.call(ctx, message{Verb: open, Hello: h})
	return err
}

func (c *Client) size() (s size) {
	s.Columns, s.Lines = c.config.Console.TerminalSize()
	return s
}

// Run implements shell.Backend.
func (c *Client) Run(ctx context.Context, source *ast.Source) error {
	defer c.leaveKeyboard()
	_, err := c.link.call(ctx, message{Verb: run, Sources: []*ast.Source{source}})
	if errors.Is(err, errGone) {
		return shell.ErrQuit // and Close says why
	}
	return err
}

// RunScripts implements shell.Backend. The jobs that the scripts start go on in the server.
func (c *Client) RunScripts(ctx context.Context, scripts ...*ast.Source) error {
	defer c.link.socket.Close()
	err := c.Open(ctx)
	if err == nil {
		_, err = c.link.call(ctx, message{Verb: runScripts, Sources: scripts})
	}
	return err
}

// Completer implements shell.Backend.
func (c *Client) Completer(ctx context.Context) func(before, after string) complete.Offer {
	return func(before, after string) complete.Offer {
		answer, _ := c.link.call(ctx, message{Verb: completeAt, Text: before, After: after}) // the next statement will meet the error
		return answer.Offer
	}
}

// Failures implements shell.Backend.
func (c *Client) Failures() error {
	_, err := c.link.ask(message{Verb: failures})
	return err
}

// Abort implements shell.Backend. It does not wait, since the server may be stuck.
func (c *Client) Abort() { go c.link.send(message{Verb: abort}) }

// Resized implements shell.Backend.
func (c *Client) Resized() { c.link.send(message{Verb: resize, Size: c.size()}) }

// Close implements shell.Backend.
func (c *Client) Close() error {
	select {
	case <-c.link.gone:
		return errGone
	default:
		return c.link.socket.Close()
	}
}

func (c *Client) handle(_ context.Context, m message) (answer message, err error) {
	switch console := c.config.Console; m.Verb {
	case writeOut:
		_, err = console.Write(m.Data)
	case writeMessage:
		err = console.WriteMessage(m.Data)
	case readStdin:
		answer.Data = make([]byte, 256<<10)
		var n int
		if n, err = io.ReadAtLeast(c.config.Stdin, answer.Data, 1); errors.Is(err, io.EOF) {
			err = nil
		}
		answer.Data = answer.Data[:n]
	case takeKeyboard:
		c.mu.Lock()
		defer c.mu.Unlock()
		c.release = console.Keyboard(remoteView{c.link})
		answer.OK = c.release != nil
	case leaveKeyboard:
		c.leaveKeyboard()
	}
	return answer, err
}

func (c *Client) leaveKeyboard() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.release != nil {
		c.release()
		c.release = nil
	}
}

// remoteView is the render.KeyHandler of the server's live view.
type remoteView struct{ link *link }

func (v remoteView) Press(key render.Key) bool {
	answer, err := v.link.ask(message{Verb: press, Text: string(key)})
	return answer.OK || err != nil
}

func (v remoteView) Paste(text string) bool {
	answer, _ := v.link.ask(message{Verb: paste, Text: text})
	return answer.OK
}
