// Package server is `streamsql serve`: a runtime whose jobs keep running, with package pgwire for its clients and package attach for its owner.
package server

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/streamsql/streamsql/parser/ast"
	"github.com/streamsql/streamsql/repl/attach"
	"github.com/streamsql/streamsql/repl/pgwire"
	"github.com/streamsql/streamsql/repl/runtime"
	"github.com/streamsql/streamsql/repl/session"
)

// PasswordVariable names the environment variable that has the clients' password.
const PasswordVariable = "STREAMSQL_PASSWORD"

// Config is what the command line says of a server.
type Config struct {
	Address         string
	TLSCert, TLSKey string
	// Workspace is that of the runtime, or empty.
	Workspace string
	// Clients gets its Password, Certificate and Settings from the rest.
	Clients pgwire.Config
	Owner   session.Config
}

// Server has its address, and has yet to run.
type Server struct {
	Config
	listener net.Listener
}

// New refuses a configuration that would be unsafe, and takes the address, before any job has started.
func New(config Config) (*Server, error) {
	address, err := net.ResolveTCPAddr("tcp", config.Address)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %s: %w", config.Address, err)
	}
	config.Clients.Password, config.Clients.Settings = os.Getenv(PasswordVariable), config.Owner.Settings
	switch {
	case (config.TLSCert == "") != (config.TLSKey == ""):
		return nil, errors.New("give both --tls-cert and --tls-key")
	case config.TLSCert == "" && !address.IP.IsLoopback():
		return nil, fmt.Errorf("%s is not a loopback address, so rows would cross the network in the clear; give --tls-cert and --tls-key", config.Address)
	case config.Clients.Password == "" && config.Workspace == "":
		return nil, fmt.Errorf("clients need a password; set %s, or give --workspace, where one is made and kept", PasswordVariable)
	case config.TLSCert != "":
		certificate, err := tls.LoadX509KeyPair(config.TLSCert, config.TLSKey)
		if err != nil {
			return nil, fmt.Errorf("cannot use the certificate %s and its key %s: %w", config.TLSCert, config.TLSKey, err)
		}
		config.Clients.Certificate = &certificate
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot serve: %w; give --listen another address", err)
	}
	return &Server{config, listener}, nil
}

// Run opens the workspace, runs some scripts, and then serves until ctx ends. It closes the runtime.
func (s *Server) Run(ctx context.Context, rt *runtime.Runtime, scripts ...*ast.Source) error {
	defer s.listener.Close()
	owner := session.New(rt, s.Owner)
	if err := owner.OpenWorkspace(ctx); err != nil {
		return errors.Join(err, rt.Close())
	}
	publisher := rt.Publish()
	err := s.serve(ctx, owner, publisher, scripts)
	publisher.Close()
	return errors.Join(err, rt.Close())
}

func (s *Server) serve(ctx context.Context, owner *session.Session, publisher *runtime.Publisher, scripts []*ast.Source) (err error) {
	var attached sync.WaitGroup
	defer attached.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	password := "in " + PasswordVariable
	if s.Clients.Password == "" {
		path := filepath.Join(s.Workspace, "password")
		if s.Clients.Password, err = keptPassword(path); err != nil {
			return fmt.Errorf("cannot keep a password in %s: %w", path, err)
		}
		password = "in " + path
	}
	if s.Workspace != "" {
		socket, err := attach.Listen(s.Workspace)
		if err != nil {
			return err
		}
		attached.Go(func() {
			attach.Server{Runtime: owner.Runtime, Publisher: publisher, Config: s.Owner}.Serve(ctx, socket)
		})
	}
	for _, script := range scripts {
		if err := owner.Run(ctx, script); err != nil {
			return err
		}
	}
	clients, err := pgwire.NewServer(owner.Runtime, publisher, s.Clients)
	if err != nil || publisher.Sync(ctx) != nil {
		return err
	}
	s.Owner.Console.Notef("Listening on %s for PostgreSQL's clients; the password is %s", s.listener.Addr(), password)
	clients.Serve(ctx, s.listener)
	return nil
}

// keptPassword returns the password in a file, which it makes if there is none.
func keptPassword(path string) (string, error) {
	kept, err := os.ReadFile(path)
	if password := strings.TrimRight(string(kept), "\r\n"); password != "" {
		return password, os.Chmod(path, 0o600)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	password := rand.Text()
	_ = os.Remove(path) // an empty one may have another mode; if it stays, the next call fails
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", err
	}
	_, err = f.WriteString(password + "\n")
	return password, errors.Join(err, f.Sync(), f.Close())
}
