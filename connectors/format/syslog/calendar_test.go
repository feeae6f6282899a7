package syslog

import (
	"testing"
	"time"

	"github.com/streamsql/streamsql/connectors/format/formattest"
	"github.com/streamsql/streamsql/engine/column"
)

func TestAMissingYearIsTheLatestThatIsNotInTheFuture(t *testing.T) {
	s := formattest.Schema("ts", column.TimestampOf(3))
	f, err := open(s, func() time.Time { return time.Date(2026, time.December, 31, 20, 0, 0, 0, time.UTC) })
	if err != nil {
		t.Fatal(err)
	}
	formattest.Expect(t, f, "Dec 31 19:59:59 h a: m\nJan  1 05:00:00.25 h a: m\nJan 1 20:00:00 h a: m\nFeb 29 00:00:00 h a: m\nFeb 30 00:00:00 h a: m\n",
		`"2026-12-31 19:59:59.000"`,
		`"2027-01-01 05:00:00.250"`, // from a zone further east
		`"2026-01-01 20:00:00.000"`,
		`"2024-02-29 00:00:00.000"`,
		`bad: column ts: "Feb 30 00:00:00" is not a valid TIMESTAMP`)
}
