package pgoutput

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/jackc/pglogrepl"

	"github.com/streamsql/streamsql/engine"
)

// Transaction is what one transaction did to each table of a Stream.
type Transaction struct {
	// Changes is nil if it touched none of them.
	Changes []Changes
	// End is where the log goes on after its commit.
	End pglogrepl.LSN
}

// Stream gathers the messages of one connection, in version 1 of the protocol, into transactions.
type Stream struct {
	Tables []*Table

	open      bool
	changes   []Changes
	committed []byte // the time of the open transaction
	old, new  []value
}

// InTransaction reports whether some of a transaction has been read.
func (s *Stream) InTransaction() bool { return s.open }

// Read takes a message, which it does not keep, and returns the transaction that it completes, or else the zero value.
func (s *Stream) Read(message []byte) (t Transaction, err error) {
	if len(message) == 0 {
		return t, errMalformed
	}
	switch kind := pglogrepl.MessageType(message[0]); kind {
	case pglogrepl.MessageTypeInsert, pglogrepl.MessageTypeUpdate, pglogrepl.MessageTypeDelete:
		return t, s.readChange(kind, message[1:]) // pglogrepl would allocate twice for each value
	}
	var parsed pglogrepl.Message
	if err := engine.Guard(func() (err error) { // pglogrepl trusts the lengths in a message
		parsed, err = pglogrepl.Parse(message)
		return err
	}); err != nil {
		return t, fmt.Errorf("cannot read a message of type %q in the log", message[0])
	}
	switch m := parsed.(type) {
	case *pglogrepl.BeginMessage:
		s.open, s.committed = true, m.CommitTime.UTC().AppendFormat(s.committed[:0], "2006-01-02 15:04:05.000000+00")
	case *pglogrepl.CommitMessage:
		t, s.open, s.changes = Transaction{s.changes, m.TransactionEndLSN}, false, nil
	case *pglogrepl.RelationMessage:
		for _, table := range s.Tables {
			if table.OID == m.RelationID && err == nil {
				err = table.describe(m)
			}
		}
	case *pglogrepl.TruncateMessage:
		for i, table := range s.Tables {
			if slices.Contains(m.RelationIDs, table.OID) {
				*s.changesOf(i) = Changes{Truncated: true}
			}
		}
	}
	return t, err
}

func (s *Stream) changesOf(table int) *Changes {
	if s.changes == nil {
		s.changes = make([]Changes, len(s.Tables))
	}
	return &s.changes[table]
}

func (s *Stream) readChange(kind pglogrepl.MessageType, body []byte) error {
	if len(body) < 4 {
		return errMalformed
	}
	for i, t := range s.Tables {
		if t.OID != binary.BigEndian.Uint32(body) {
			continue
		}
		if err := s.readTuples(body[4:], t.width); err != nil {
			return err
		}
		switch to := s.changesOf(i); {
		case t.width == 0, kind == pglogrepl.MessageTypeDelete && len(s.old) == 0, kind != pglogrepl.MessageTypeDelete && len(s.new) == 0:
			return errMalformed
		case len(s.old) > 0:
			t.addTuple(to, removal, s.old, s.committed)
		case t.leavesOut(s.new): // the key is the same, and finds the row that has the values
			t.addTuple(to, removal, s.new, s.committed)
		}
		if len(s.new) > 0 {
			t.addTuple(s.changesOf(i), addition, s.new, s.committed)
		}
	}
	return nil
}

// readTuples reads the old row or key and the new row, either of which may be missing. The new takes what it can from the old.
func (s *Stream) readTuples(body []byte, width int) (err error) {
	s.old, s.new = s.old[:0], s.new[:0]
	if len(body) > 0 && (body[0] == 'K' || body[0] == 'O') {
		s.old, body, err = appendTuple(s.old, body[1:], width)
	}
	if len(body) > 0 && body[0] == 'N' {
		s.new, body, err = appendTuple(s.new, body[1:], width)
	}
	if err != nil || len(body) > 0 {
		return errMalformed
	}
	for i := range min(len(s.old), len(s.new)) {
		if s.new[i].tag == unchangedTag && s.old[i].tag == textTag {
			s.new[i] = s.old[i]
		}
	}
	return nil
}

func appendTuple(tuple []value, data []byte, width int) (_ []value, rest []byte, err error) {
	if len(data) < 2 || int(binary.BigEndian.Uint16(data)) != width {
		return nil, nil, errMalformed
	}
	for rest = data[2:]; len(tuple) < width; {
		switch {
		case len(rest) > 0 && rest[0] == pglogrepl.TupleDataTypeNull:
			tuple, rest = append(tuple, value{tag: nullTag}), rest[1:]
		case len(rest) > 0 && rest[0] == pglogrepl.TupleDataTypeToast:
			tuple, rest = append(tuple, value{tag: unchangedTag}), rest[1:]
		case len(rest) >= 5 && rest[0] == pglogrepl.TupleDataTypeText && int(binary.BigEndian.Uint32(rest[1:])) <= len(rest)-5:
			end := 5 + binary.BigEndian.Uint32(rest[1:])
			tuple, rest = append(tuple, value{textTag, rest[5:end]}), rest[end:]
		default:
			return nil, nil, errMalformed
		}
	}
	return tuple, rest, nil
}
