package pgwire

import (
	"bytes"
	"io"
	"net"
	"testing"
	"testing/iotest"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/streamsql/streamsql/repl/pgwire/pgtypes"
	"github.com/streamsql/streamsql/repl/runtime"
	"github.com/streamsql/streamsql/repl/runtime/guest"
)

// script is a client that has sent some bytes, and has then gone. Its socket stands in for the rest of net.Conn.
type script struct {
	net.Conn
	sent     io.Reader
	received bytes.Buffer
}

func (s *script) Read(into []byte) (int, error)  { return s.sent.Read(into) }
func (s *script) Write(data []byte) (int, error) { return s.received.Write(data) }

func encoded(messages ...pgproto3.FrontendMessage) (all []byte) {
	for _, m := range messages {
		all, _ = m.Encode(all)
	}
	return all
}

// FuzzMessages gives a connection any bytes, from its start or after its login. Its answer must be whole messages, with no internal error.
func FuzzMessages(f *testing.F) {
	server := serve(f, runtime.Config{Offline: true}, Config{Limits: guest.Limits{Time: time.Second, Memory: 64 << 20}}, items)
	for _, sql := range []string{
		"SELECT name FROM items WHERE id = 1; SELECT name FROM items WHERE id = 2", "FROM names WHERE name = 'tea' LIMIT 1", "COPY items TO STDOUT (FORMAT csv)",
		"BEGIN ISOLATION LEVEL SERIALIZABLE; DECLARE c BINARY CURSOR FOR FROM names; FETCH 1 FROM c; CLOSE c; ROLLBACK", "SET TIME ZONE 'UTC'; SHOW ALL; DEALLOCATE ALL",
		`SELECT c.oid::pg_catalog.regclass, ARRAY(SELECT 1), '{a,"b"}'::text[] FROM pg_catalog.pg_class c WHERE relname OPERATOR(pg_catalog.~) 'i' COLLATE "C"`,
	} {
		f.Add(true, encoded(&pgproto3.Query{String: sql}, &pgproto3.Query{String: sql}))
	}
	for _, t := range pgtypes.All {
		for oid, value := range map[uint32][]byte{t.OID: make([]byte, max(t.Size, 8)%17), t.ArrayOID: make([]byte, 12)} {
			f.Add(true, encoded(&pgproto3.Parse{Name: "s", Query: "SELECT $1, $2 FROM items WHERE id = $3", ParameterOIDs: []uint32{oid, oid}},
				&pgproto3.Describe{ObjectType: 'S', Name: "s"},
				&pgproto3.Bind{PreparedStatement: "s", ParameterFormatCodes: []int16{1, 0, 0}, Parameters: [][]byte{value, nil, []byte("1")}, ResultFormatCodes: []int16{1}},
				&pgproto3.Execute{MaxRows: 1}, &pgproto3.Close{ObjectType: 'P'}, &pgproto3.Sync{}))
		}
	}
	f.Add(false, encoded(&pgproto3.StartupMessage{ProtocolVersion: pgproto3.ProtocolVersion32, Parameters: map[string]string{"user": "a", "_pq_.x": "1"}},
		&pgproto3.SASLInitialResponse{AuthMechanism: plainSCRAM, Data: []byte("n,,n=,r=abc")}, &pgproto3.SASLResponse{Data: []byte("c=biws,r=abc,p=AAAA")}))
	f.Fuzz(func(t *testing.T, loggedIn bool, sent []byte) {
		socket, other := net.Pipe()
		defer other.Close()
		client := &script{Conn: socket, sent: bytes.NewReader(sent)}
		c := server.admit(client)
		if loggedIn {
			c.serveAfter(func() error { return c.welcome(map[string]string{}) })
		} else {
			c.serve()
		}
		answer := bytes.NewReader(client.received.Bytes())
		if bytes.Contains(client.received.Bytes(), []byte("C"+internalError+"\x00")) || !loggedIn && c.pid != 0 {
			t.Fatalf("%q", &client.received)
		}
		for frontend := pgproto3.NewFrontend(iotest.OneByteReader(answer), nil); loggedIn && answer.Len() > 0; {
			_, err := frontend.Receive()
			check(t, err)
		}
	})
}
