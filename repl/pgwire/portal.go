package pgwire

import (
	"cmp"
	"context"
	"math"
	"strconv"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/repl/runtime/guest"
)

// portal is a command with its values, and what is left of its rows. A cursor is a portal that DECLARE has made.
type portal struct {
	*command
	source  *statement   // or nil
	query   *guest.Query // nil unless the command has one
	formats formats
	size    int
	serial  int64 // counts its connection's portals from 1

	started, ownsRows bool
	job               *guest.Job // nil if all its rows were at hand, or have come
	rows              guest.Piece
	row               int   // the next of rows
	repeats           int64 // how often that one has been sent
}

func (p *portal) endsWithTransaction() bool { return p.kind != selectRows || !p.holds }

func (p *portal) close() {
	if p.job != nil {
		p.job.Stop()
	}
	p.job, p.rows = nil, guest.Piece{}
}

func (c *conn) portal(name string) (*portal, error) {
	if p := c.portals[name]; p != nil {
		return p, nil
	}
	return nil, errorf(invalidCursorName, "the cursor %q does not exist", name)
}

func (c *conn) addPortal(name string, p *portal) error {
	if p.size += len(name); c.portals[name] != nil {
		return errorf(duplicateCursor, "the cursor %q already exists", name)
	} else if name != "" && len(c.portals) >= maxPortals {
		return errorf(programLimitExceeded, "a connection may have %d open cursors; close some", maxPortals)
	} else if name != "" {
		if err := c.checkRoom(p.size); err != nil {
			return err
		}
	}
	c.portalsMade++
	c.portals[name], p.serial = p, c.portalsMade
	return nil
}

func (c *conn) closePortal(name string) {
	if p := c.portals[name]; p != nil {
		p.close()
		delete(c.portals, name)
	}
}

func (c *conn) closePortals(test func(*portal) bool) {
	for name, p := range c.portals {
		if test(p) {
			c.closePortal(name)
		}
	}
}

// fieldsOf returns the columns of the rows that executing a portal gives, or nil if it gives none.
func (c *conn) fieldsOf(p *portal) ([]column.Field, error) {
	switch p.kind {
	case selectRows:
		return p.query.Fields, nil
	case fetchRows:
		cursor, err := c.cursor(p.name)
		if err != nil {
			return nil, err
		}
		return cursor.query.Fields, nil
	case showSetting:
		return []column.Field{{Name: spelling(p.name), Type: column.String.Type()}}, nil
	}
	return nil, nil
}

func (c *conn) cursor(name string) (*portal, error) {
	p, err := c.portal(name)
	if err == nil && p.kind != selectRows {
		return nil, errorf(invalidCursorName, "%q is not the cursor of a query", name)
	}
	return p, err
}

// formatsOf returns those of a portal's rows. Only a simple query leaves them to a BINARY cursor.
func (c *conn) formatsOf(p *portal) formats {
	if p.kind == fetchRows && p.source == nil && c.portals[p.name] != nil && c.portals[p.name].binary {
		return formats{pgproto3.BinaryFormat}
	}
	return p.formats
}

// execute runs a portal, until it has sent so many rows if that is not zero.
func (c *conn) execute(p *portal, most int64) error {
	switch p.kind {
	case emptyCommand:
		c.send(&pgproto3.EmptyQueryResponse{})
		return nil
	case utility:
		tag, err := p.apply(c)
		return c.complete(tag, -1, err)
	case declareCursor:
		return c.complete("DECLARE CURSOR", -1, c.declare(p))
	case copyOut:
		return c.copyOut(p)
	case showSetting:
		return c.complete("SHOW", -1, c.show(p))
	case fetchRows:
		cursor, err := c.cursor(p.name)
		if err != nil {
			return err
		}
		sent, err := c.sendRows(cursor, demand{p.count, p.count == math.MaxInt64}, c.rowWriter(c.formatsOf(p)))
		return c.complete("FETCH", sent, err)
	}
	sent, err := c.sendRows(p, demand{cmp.Or(most, math.MaxInt64), most > 0}, c.rowWriter(p.formats))
	if err == nil && (p.job != nil || p.hasRow()) {
		c.send(&pgproto3.PortalSuspended{})
		return nil
	}
	return c.complete("SELECT", sent, err)
}

// complete ends a command that has not failed. Its tag has a count of rows unless that is negative.
func (c *conn) complete(tag string, rows int64, err error) error {
	if err == nil {
		start := c.beginMessage('C')
		if c.out = append(c.out, tag...); rows >= 0 {
			c.out = strconv.AppendInt(append(c.out, ' '), rows, 10)
		}
		c.out = append(c.out, 0)
		c.endMessage(start)
	}
	return err
}

func (c *conn) declare(p *portal) error {
	if !c.open && !p.holds {
		return errorf(noActiveTransaction, "a cursor lasts for a transaction; BEGIN one first, or DECLARE it WITH HOLD")
	} else if p.started {
		return errorf(duplicateCursor, "the cursor %q has been declared already", p.name)
	}
	selects := &command{kind: selectRows, query: p.command.query, binary: p.binary, holds: p.holds}
	cursor := &portal{command: selects, query: p.query, size: cmp.Or(p.size, len(p.command.query.Text()))}
	if err := c.addPortal(p.name, cursor); err != nil {
		return err
	}
	p.started = true
	err := c.startQuery(cursor)
	if cursor.keepRows(); err != nil {
		c.closePortal(p.name)
	}
	return err
}

// startQuery starts a portal's query, unless it has been.
func (c *conn) startQuery(p *portal) (err error) {
	if p.started {
		return nil
	} else if p.started = true; c.repeatable {
		if err := c.session.Pin(c.ctx); err != nil {
			return err
		}
	}
	if p.rows.Chunk, err = p.query.Lookup(c.ctx); err != nil {
		p.rows.Chunk = nil
	} else if p.rows.Chunk == nil {
		p.job, err = p.query.Start(c.ctx)
	}
	return err
}

func (p *portal) hasRow() bool { return p.rows.Chunk != nil && p.row < p.rows.Len }

// keepRows copies what is left of a lookup's rows, which the next lookup would overwrite.
func (p *portal) keepRows() {
	if p.job == nil && p.hasRow() && !p.ownsRows {
		p.rows.Chunk, p.ownsRows = p.rows.Clone(), true
	}
}

// demand is how many rows a client asks for.
type demand struct {
	rows int64
	// orBatch lets a subscription give fewer, once a batch has ended.
	orBatch bool
}

// sendRows passes rows to write until the demand is met or the result ends.
func (c *conn) sendRows(p *portal, d demand, write func(*column.Chunk, int) error) (sent int64, err error) {
	defer func() {
		if err != nil {
			p.close()
		}
	}()
	if err := c.startQuery(p); err != nil {
		return 0, err
	} else if p.job != nil {
		defer c.watchForHangUp()()
	}
	for sent < d.rows {
		if !p.hasRow() {
			if p.job == nil || d.orBatch && sent > 0 && p.rows.EndsBatch {
				break
			} else if err := c.await(p); err != nil {
				return sent, err
			}
			continue
		}
		if err := write(p.rows.Chunk, p.row); err != nil {
			return sent, err
		}
		if sent, p.repeats = sent+1, p.repeats+1; p.repeats >= p.rows.Weight(p.row) {
			p.row, p.repeats = p.row+1, 0
		}
		if len(c.out) >= flushBytes {
			if err := cmp.Or(c.flush(), context.Cause(c.ctx)); err != nil {
				return sent, err
			}
		}
	}
	p.keepRows()
	return sent, nil
}

// await takes the job's next rows, or finds that it has ended.
func (c *conn) await(p *portal) error {
	var closing <-chan struct{}
	if p.job.Endless { // the wait may be long, and a shutdown cannot wait for its end
		if closing = c.server.closing; p.rows.Chunk == nil || p.rows.EndsBatch {
			if err := c.flush(); err != nil {
				return err
			}
		}
	}
	select {
	case rows, more := <-p.job.Pieces:
		if p.rows, p.row = rows, 0; !more {
			err := p.job.Err()
			p.job = nil
			return err
		}
		return nil
	case <-closing:
		return errShutdown
	case <-c.ctx.Done():
		return context.Cause(c.ctx)
	}
}
