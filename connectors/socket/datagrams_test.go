package socket

import (
	"fmt"
	"net"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/message/messagetest"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/connectors/testenv"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/column"
)

// newDatagramFixture also returns what sends datagrams to its port.
func newDatagramFixture(t *testing.T) (*messagetest.Fixture, func(datagrams ...string)) {
	addr := testenv.FreeAddr(t)
	return &messagetest.Fixture{T: t, Connector: Listener(), Addr: udpScheme + addr}, func(datagrams ...string) {
		conn := st.Must(net.Dial("udp", addr))
		defer conn.Close()
		for _, d := range datagrams {
			st.Must(fmt.Fprint(conn, d))
		}
	}
}

// pacedTable's source is sent its datagrams before its first batch, so few at a time that the port never overflows.
type pacedTable struct {
	engine.Table
	fixture   *messagetest.Fixture
	datagrams []string
	send      func(...string)
}

type pacedSource struct {
	engine.PushSource
	pacedTable
}

func (p pacedTable) Open(columns []int) (engine.Source, error) {
	source, err := p.Table.Open(columns)
	return &pacedSource{source.(engine.PushSource), p}, err
}

func (p *pacedSource) Partitions() ([]engine.Partition, error) {
	sent := int64(0)
	for some := range slices.Chunk(p.datagrams, 100) {
		p.send(some...)
		sent += int64(len(some))
		p.fixture.Until("the datagrams", func() bool { return p.PushSource.(engine.LagReporter).Lag() == sent })
	}
	p.datagrams = nil
	return p.PushSource.Partitions()
}

// TestDatagramsPassTheSuite leaves out the flood, since UDP cannot hold a sender back: see TestTellsOfDroppedDatagrams.
func TestDatagramsPassTheSuite(t *testing.T) {
	subject := messagetest.Subject(func(t *testing.T, rows int) engine.Table {
		f, send := newDatagramFixture(t)
		return pacedTable{f.Table(st.Schema(1), "format=json"), f, messagetest.Counting(rows), send}
	})
	subject.Flood = 0
	st.Run(t, subject)
}

func TestEachDatagramIsARecord(t *testing.T) {
	f, send := newDatagramFixture(t)
	f.Env.Notify = func(string) {
		send("<34>1 2026-03-01T08:00:00Z web su - - - failed\n", "<13>1 2026-03-01T08:00:01Z db app 7 - - panic\n  at main\x00")
	}
	table := f.Table(connectors.Schema{}, "")
	f.Expect(st.Must(st.Start(t, table, 1, 5, 6, 9)), "[web, 2, failed, 127.0.0.1]", "[db, 5, panic#012  at main, 127.0.0.1]")
	_, err := st.Start(t, f.Lines(""))
	st.WantError(t, err, "listen "+f.Addr+": the port is in use")
}

func TestSyslogWithoutAHeaderHasItsSenderAndArrival(t *testing.T) {
	f, send := newDatagramFixture(t)
	f.Env.Notify = func(string) { send("<11>disk is full\x00", "<12>1 2026-03-01T08:00:00Z web su - - - failed") }
	r := st.Must(st.Start(t, f.Table(connectors.Schema{}, ""), 1, 5, 6, 0, 10))
	var rows []st.Row
	f.Until("two rows", func() bool { more, _, _ := r.Next(); rows = append(rows, more...); return len(rows) == 2 })
	arrival := func(row st.Row) string { return row.Text[strings.LastIndex(row.Text, ", ")+2 : len(row.Text)-1] }
	st.WantRows(t, st.Texts(rows), fmt.Sprintf("[127.0.0.1, 3, disk is full, %s000, %[1]s]", arrival(rows[0])),
		fmt.Sprintf("[web, 4, failed, 2026-03-01 08:00:00.000000, %s]", arrival(rows[1])))
}

func TestADatagramOfBytesIsKeptWhole(t *testing.T) {
	f, send := newDatagramFixture(t)
	r := st.Must(st.Start(t, f.Table(connectors.Schema{Columns: []column.Field{{Name: "data", Type: column.Bytes.Type()}}}, "format=raw")))
	send("a\r\n")
	f.Expect(r, "[a\r\n]")
}

func TestTellsOfDroppedDatagrams(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux counts them")
	}
	f, send := newDatagramFixture(t)
	r := st.Must(st.Start(t, f.Lines("")))
	for range 1000 { // more than the inbox and the port hold
		send(strings.Repeat("x", 60_000))
	}
	f.Until("the last", func() bool {
		send("last")
		rows, _, _ := r.Next()
		return len(rows) > 0 && rows[len(rows)-1].Text == "[last]"
	})
	r.Stop()
	f.Hear("datagrams are lost")
}
