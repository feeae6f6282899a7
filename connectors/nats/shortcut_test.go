package nats

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/streamsql/streamsql/connectors/message"
	"github.com/streamsql/streamsql/connectors/message/payload"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
)

// throughShortcut returns each message that is taken for subscription 1, and then all that is left for the library.
func throughShortcut(from io.Reader) (found []string) {
	s := newShortcut(from, func(m *message.Message) {
		text := m.Topic + " " + string(m.Payload)
		for name, value := range payload.Headers(m.Headers) {
			text += fmt.Sprintf(" %s=%s", name, value)
		}
		found = append(found, text)
	})
	s.subscription = "1"
	left := st.Must(io.ReadAll(s))
	return append(found, string(left))
}

const frames = "MSG a 1 2\r\nhi\r\nPING\r\nMSG b.c 1 reply 0\r\n\r\nHMSG d 1 18 24\r\nNATS/1.0\r\nk: v\r\n\r\nPING\r\n\r\nMSG e 1 x\r\nPONG\r\n"

func TestShortcutLeavesTheLibraryAllButMessages(t *testing.T) {
	want := []string{"a hi", "b.c ", "d PING\r\n k=v", "PING\r\nMSG e 1 x\r\nPONG\r\n"}
	st.WantRows(t, throughShortcut(strings.NewReader(frames)), want...)
	large := fmt.Sprintf("MSG a 1 %d\r\n%s\r\n", 14*shortcutBytes, strings.Repeat("\r\nMSG b 1 0\r\n\n", shortcutBytes))
	if got := throughShortcut(strings.NewReader(large + "MSG c 1 1\r\nx\r\n")); len(got) != 2 || got[0] != "c x" || got[1] != large {
		t.Errorf("after a large message, got %.40q", got)
	}
}

func TestShortcutLeavesTheLibraryOtherSubscriptions(t *testing.T) {
	const reply, first = "MSG _INBOX.x 1 11\r\nMSG a 12 0\n\r\n", "MSG a 12 1\r\nx\r\n"
	var got []string
	s := newShortcut(strings.NewReader(reply+first+reply+"MSG a 12 b 1\r\ny\r\n"), func(m *message.Message) { got = append(got, string(m.Payload)) })
	st.Must(io.ReadFull(s, make([]byte, len(reply+first))))
	s.adopt()
	left := st.Must(io.ReadAll(s))
	st.WantRows(t, append(got, string(left)), "y", reply)
}

func FuzzShortcutDoesNotDependOnReads(f *testing.F) {
	f.Add(frames)
	f.Add("MSG a 2 2\r\nhi\r\n" + frames)
	f.Fuzz(func(t *testing.T, data string) {
		st.WantRows(t, throughShortcut(iotest.OneByteReader(strings.NewReader(data))), throughShortcut(strings.NewReader(data))...)
	})
}
