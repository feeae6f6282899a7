// Package pgtest gives a test a PostgreSQL server of its own, in a temporary folder and on a free loopback port.
package pgtest

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/streamsql/streamsql/connectors/testenv"
	"github.com/streamsql/streamsql/engine/xslices"
)

// The superuser of every server.
const (
	User     = "keeper"
	Password = "open-sesame"
)

// Server is a running server, which is stopped and removed when its test ends.
type Server struct {
	// Addr is its host and port.
	Addr string

	t          testing.TB
	bin, dir   string
	credential *syscall.Credential // nil unless the test runs as root, which PostgreSQL will not
}

// Start starts a server, or skips the test if PostgreSQL is not installed.
func Start(t testing.TB) *Server {
	t.Helper()
	s := &Server{t: t, bin: binaries(t), Addr: testenv.FreeAddr(t)}
	s.makeFolder()
	passwords := filepath.Join(s.dir, "password")
	s.must(os.WriteFile(passwords, []byte(Password), 0o644))
	s.run("initdb", "--username", User, "--pwfile", passwords, "--auth", "scram-sha-256", "--encoding", "UTF8", "--no-locale", "--no-sync")
	// ALTER SYSTEM keeps its settings in this file, and can so replace them.
	s.must(os.WriteFile(filepath.Join(s.dir, "data", "postgresql.auto.conf"), []byte("wal_level = logical\nmax_replication_slots = 50\n"), 0o600))
	s.Up()
	t.Cleanup(func() { _ = s.command("pg_ctl", "stop", "--mode", "immediate").Run() }) // it may be down
	return s
}

// binaries finds the server's programs, which Debian keeps off the PATH.
func binaries(t testing.TB) string {
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
		return filepath.Dir(found[len(found)-1])
	}
	return filepath.Dir(testenv.Need(t, "initdb"))
}

// makeFolder does without t.TempDir, whose parent another user cannot enter.
func (s *Server) makeFolder() {
	var err error
	s.dir, err = os.MkdirTemp("", "pgtest")
	s.must(err)
	s.t.Cleanup(func() { s.must(os.RemoveAll(s.dir)) })
	if os.Geteuid() != 0 {
		return
	}
	nobody, err := user.Lookup("nobody")
	s.must(err)
	uid, _ := strconv.Atoi(nobody.Uid)
	gid, _ := strconv.Atoi(nobody.Gid)
	s.credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	s.must(os.Chown(s.dir, uid, gid))
}

// Up starts the server, and waits until it takes connections.
func (s *Server) Up() {
	s.t.Helper()
	host, port, _ := net.SplitHostPort(s.Addr)
	s.run("pg_ctl", "start", "--log", filepath.Join(s.dir, "log"),
		"--options", fmt.Sprintf("-h %s -p %s -c unix_socket_directories= -c fsync=off -c timezone=UTC", host, port))
}

// Down stops the server as an administrator would.
func (s *Server) Down() { s.run("pg_ctl", "stop", "--mode", "fast") }

// Crash stops the server at once, so that it has to recover.
func (s *Server) Crash() { s.run("pg_ctl", "stop", "--mode", "immediate") }

// Encrypt restarts the server so that it offers TLS, with a certificate and its key in PEM.
func (s *Server) Encrypt(identity []byte) {
	s.t.Helper()
	path := filepath.Join(s.dir, "data", "server.crt")
	s.must(os.WriteFile(path, identity, 0o600))
	if s.credential != nil {
		s.must(os.Chown(path, int(s.credential.Uid), int(s.credential.Gid)))
	}
	s.Query("ALTER SYSTEM SET ssl_key_file = 'server.crt'")
	s.Query("ALTER SYSTEM SET ssl = on")
	s.Down()
	s.Up()
}

// URL returns the url option for the server, without credentials.
func (s *Server) URL() string { return "jdbc:postgresql://" + s.Addr + "/postgres" }

// Connect returns a connection, which the caller closes.
func (s *Server) Connect() *pgconn.PgConn {
	s.t.Helper()
	conn, err := pgconn.Connect(context.Background(), s.Login())
	s.must(err)
	return conn
}

// Login returns the server's URL with its superuser's credentials.
func (s *Server) Login() string {
	return fmt.Sprintf("postgresql://%s:%s@%s/postgres?sslmode=disable", User, Password, s.Addr)
}

// Client returns a command of one of PostgreSQL's own programs, such as pgbench, that connects to the server.
func (s *Server) Client(program string, args ...string) *exec.Cmd {
	return exec.Command(filepath.Join(s.bin, program), append(args, s.Login())...)
}

// Query runs statements, and returns the rows of the last as print shows rows: [1, a, null].
func (s *Server) Query(sql string) []string {
	s.t.Helper()
	conn := s.Connect()
	defer conn.Close(context.Background())
	results, err := conn.Exec(context.Background(), sql).ReadAll()
	s.must(err)
	return xslices.Map(results[len(results)-1].Rows, func(row [][]byte) string { return "[" + xslices.Join(row, ", ", spell) + "]" })
}

func spell(value []byte) string {
	if value == nil {
		return "null"
	}
	return string(value)
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.bin, program), append(args, "--pgdata", filepath.Join(s.dir, "data"))...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = s.dir, []string{"LC_ALL=C"}, &syscall.SysProcAttr{Credential: s.credential}
	return cmd
}

func (s *Server) run(program string, args ...string) {
	s.t.Helper()
	if output, err := s.command(program, args...).CombinedOutput(); err != nil {
		log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
		s.t.Fatalf("%s: %v\n%s%s", program, err, output, strings.TrimSpace(string(log)))
	}
}

func (s *Server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}
