package syslog

import (
	"fmt"
	"testing"
)

func TestALineWithAPriorityIsAlwaysAMessage(t *testing.T) {
	const zoned = "2026-03-01T08:00:00Z"
	for line, want := range map[string][partCount]string{
		// Python's SysLogHandler sends only what its formatter makes.
		"<11>disk is full":                      {body: "disk is full"},
		"<11>shop[7]: disk is full":             {app: "shop", pid: "7", body: "disk is full"},
		"<11>shop.db: disk is full":             {app: "shop.db", body: "disk is full"},
		"<11>ERROR: disk is full":               {body: "ERROR: disk is full"},
		"<11>row[0] is bad":                     {body: "row[0] is bad"},
		"<11>row[id]: is bad":                   {body: "row[id]: is bad"},
		"<11>1 file is not where it should be":  {body: "1 file is not where it should be"},
		"<11>1 - 1 is 0 and no more":            {body: "1 - 1 is 0 and no more"},
		"<11>2026-03-01 08:00:00,123 ERROR bad": {body: "2026-03-01 08:00:00,123 ERROR bad"},
		"<11>":                                  {},
		// Cisco IOS and ASA, FortiGate, and the kernel.
		"<11>83: *Feb 28 00:20:10: %SYS-5-X: up":    {body: "83: *Feb 28 00:20:10: %SYS-5-X: up"},
		"<11>Feb 28 00:20:10.663: %SYS-5-X: up":     {body: "Feb 28 00:20:10.663: %SYS-5-X: up"},
		"<11>Jul 22 2020 13:17:43 fw : %ASA-3-1: x": {body: "Jul 22 2020 13:17:43 fw : %ASA-3-1: x"},
		"<11>date=2026-03-01 time=08:00:00":         {body: "date=2026-03-01 time=08:00:00"},
		"<11>[    0.1] Linux":                       {body: "[    0.1] Linux"},
		// Times that are none.
		"<11>Feb 30 08:00:00 h a: m":             {body: "Feb 30 08:00:00 h a: m"},
		"<11>1 2026-13-01T08:00:00Z h a - - - m": {body: "1 2026-13-01T08:00:00Z h a - - - m"},
		// Headers that are nearly whole.
		"<11> Mar  1 08:00:00 h a: m":           {ts: "Mar  1 08:00:00", host: "h", app: "a", body: "m"},
		"<11>Feb 29 08:00:00.25 Hello, world":   {ts: "Feb 29 08:00:00.25", body: "Hello, world"},
		"<11>2026-03-01T08:00:00.5+0100 h a: m": {ts: "2026-03-01T08:00:00.5+0100", host: "h", app: "a", body: "m"},
		"<11>1 " + zoned + " h a 7 - is up":     {ts: zoned, host: "h", app: "a", pid: "7", body: "is up"},
		"<11>1 " + zoned + " h a 7 - [open":     {ts: zoned, host: "h", app: "a", pid: "7", body: "[open"},
		"<11>1 - h a - - - m":                   {host: "h", app: "a", body: "m"},
	} {
		var m message
		if err := m.read(line); err != nil || m.priority != 11 || m.parts != want {
			t.Errorf("%s\n got: %q, priority %d, error %v\nwant: %q", line, m.parts, m.priority, err, want)
		}
	}
}

func FuzzAnythingMayFollowAPriority(f *testing.F) {
	for _, seed := range []string{"Mar  1 08:00:00 h a[1]: m", `1 2026-03-01T08:00:00+01:00 h a 7 - [a b="c"] m`, "a[]: m"} {
		f.Add(uint8(11), seed)
	}
	f.Fuzz(func(t *testing.T, priority uint8, rest string) {
		var m message
		if err := m.read(fmt.Sprintf("<%d>%s", priority%192, rest)); err != nil || m.priority != int(priority%192) {
			t.Errorf("priority %d, error %v", m.priority, err)
		}
	})
}
