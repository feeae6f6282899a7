package pgwire

import (
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/function"
	"github.com/streamsql/streamsql/engine/xslices"
	"github.com/streamsql/streamsql/repl/pgwire/pgtypes"
	"github.com/streamsql/streamsql/repl/runtime/guest"
)

// statement is a prepared command.
type statement struct {
	*command
	size int
	// text and declared are as its Parse had them.
	text       string
	declared   []uint32
	prepared   *guest.Statement // nil unless the command has a query
	parameters []pgtypes.Parameter
	// described has the columns that the client was told of, if it has been.
	described []column.Field
}

func (c *conn) simpleQuery(text string) error {
	if p := c.byShape(text); p != nil {
		return c.runSimple(p)
	}
	commands, err := parseCommands(text)
	if err != nil {
		return err
	}
	for _, command := range commands {
		p := &portal{command: command}
		if err := c.admits(command); err != nil {
			return err
		} else if command.parameterCount > 0 {
			return errorf(undefinedParameter, "a simple query has no parameters; write their values, or prepare it")
		} else if command.query != nil {
			if p.query, err = c.session.Query(command.query, nil); err != nil {
				return err
			}
			c.noteShape(text, len(commands), p)
		}
		if err := c.runSimple(p); err != nil {
			return err
		}
	}
	return nil
}

func (c *conn) runSimple(p *portal) error {
	defer p.close()
	if fields, err := c.fieldsOf(p); err != nil {
		return err
	} else if fields != nil {
		c.describeRows(fields, c.formatsOf(p))
	}
	return c.execute(p, 0)
}

// extended answers a message of an extended query.
func (c *conn) extended(message pgproto3.FrontendMessage) error {
	switch m := message.(type) {
	case *pgproto3.Parse:
		return c.parse(m)
	case *pgproto3.Bind:
		return c.bind(m)
	case *pgproto3.Describe:
		if m.ObjectType == 'S' {
			return c.describeStatement(m.Name)
		}
		return c.describePortal(m.Name)
	case *pgproto3.Execute:
		p, err := c.portal(m.Portal)
		if err != nil {
			return err
		} else if err := c.admits(p.command); err != nil {
			return err
		}
		return c.execute(p, int64(m.MaxRows))
	case *pgproto3.Close:
		if m.ObjectType == 'S' {
			delete(c.statements, m.Name)
		} else {
			c.closePortal(m.Name)
		}
		c.send(&pgproto3.CloseComplete{})
		return nil
	}
	return fatalf(protocolViolation, "this server takes queries, and no function calls or COPY data")
}

func (c *conn) parse(m *pgproto3.Parse) error {
	switch {
	case m.Name == "":
		if st := c.statements[""]; st != nil && st.isRepeatedBy(m) && !c.failed { // as a driver does that prepares nothing
			st.described = nil
			c.send(&pgproto3.ParseComplete{})
			return nil
		}
		delete(c.statements, "")
	case c.statements[m.Name] != nil:
		return errorf(duplicateStatement, "the prepared statement %q already exists", m.Name)
	case len(c.statements) >= maxStatements:
		return errorf(programLimitExceeded, "a connection may have %d prepared statements; close some", maxStatements)
	}
	size := len(m.Name) + len(m.Query) + parameterBytes*len(m.ParameterOIDs)
	commands, err := parseCommands(m.Query)
	if err != nil {
		return err
	} else if len(commands) > 1 {
		return errorf(syntaxError, "a prepared statement is one statement, and this has %d", len(commands))
	} else if err := c.admits(commands[0]); err != nil {
		return err
	} else if size += parameterBytes * commands[0].parameterCount; m.Name != "" {
		if err := c.checkRoom(size); err != nil {
			return err
		}
	}
	st := c.prepare(commands[0], m.ParameterOIDs)
	st.size, st.text, st.declared = size, m.Query, slices.Clone(m.ParameterOIDs)
	c.statements[m.Name] = st
	c.send(&pgproto3.ParseComplete{})
	return nil
}

// parameterBytes is what a parameter counts as against maxPreparedSize.
const parameterBytes = 32

func (c *conn) checkRoom(size int) error {
	for _, st := range c.statements {
		size += st.size
	}
	for _, p := range c.portals {
		size += p.size
	}
	if size > maxPreparedSize {
		return errorf(programLimitExceeded, "a connection's prepared statements and cursors may have %s in all; close some", humanize.IBytes(maxPreparedSize))
	}
	return nil
}

func (st *statement) isRepeatedBy(m *pgproto3.Parse) bool {
	return st.prepared != nil && st.prepared.IsLookup() && st.text == m.Query && slices.Equal(st.declared, m.ParameterOIDs)
}

func (c *conn) prepare(command *command, declared []uint32) *statement {
	st := &statement{command: command}
	oids := append(slices.Clone(declared), make([]uint32, max(0, command.parameterCount-len(declared)))...)
	types := xslices.Map(oids, pgtypes.Declared)
	if command.query != nil {
		st.prepared = c.session.Prepare(command.query, types)
	}
	for i, t := range types {
		if t.Kind == column.Null {
			t = column.String.Type()
		}
		if oids[i] == 0 || oids[i] == pgtype.UnknownOID {
			oids[i] = pgtypes.OID(t)
		}
		st.parameters = append(st.parameters, pgtypes.Parameter{OID: oids[i], Type: t})
	}
	return st
}

func (c *conn) statement(name string) (*statement, error) {
	if st := c.statements[name]; st != nil {
		return st, nil
	}
	return nil, errorf(invalidStatementName, "the prepared statement %q does not exist", name)
}

func (c *conn) bind(m *pgproto3.Bind) error {
	st, err := c.statement(m.PreparedStatement)
	if err != nil {
		return err
	} else if err := c.admits(st.command); err != nil {
		return err
	} else if len(m.Parameters) != len(st.parameters) {
		return errorf(protocolViolation, "the statement has %d parameters, and is given %d", len(st.parameters), len(m.Parameters))
	} else if err := formats(m.ParameterFormatCodes).check(len(m.Parameters)); err != nil {
		return err
	}
	p := &portal{command: st.command, source: st, formats: m.ResultFormatCodes, size: st.size}
	values := make([]*expr.Expr, len(m.Parameters))
	for i, data := range m.Parameters {
		if values[i], err = st.parameters[i].Decode(data, formats(m.ParameterFormatCodes).isBinary(i), function.Env{Zone: c.zone}); err != nil {
			return errorf(stateOf(err).state, "parameter $%d: %w", i+1, err)
		}
		p.size += len(data)
	}
	if st.prepared != nil {
		if p.query, err = st.prepared.Bind(values); err != nil {
			return err
		} else if st.described != nil && st.kind == selectRows && !slices.EqualFunc(st.described, p.query.Fields, sentAlike) {
			return errorf(featureNotSupported, "cached plan must not change result type") // drivers know these words, and prepare it again
		}
	}
	if m.DestinationPortal == "" {
		c.closePortal("")
	}
	if err := c.addPortal(m.DestinationPortal, p); err != nil {
		return err
	}
	c.send(&pgproto3.BindComplete{})
	return nil
}

func sentAlike(a, b column.Field) bool { return pgtypes.OID(a.Type) == pgtypes.OID(b.Type) }

func (c *conn) describeStatement(name string) error {
	st, err := c.statement(name)
	if err != nil {
		return err
	}
	var fields []column.Field
	if st.kind == selectRows {
		fields, err = st.prepared.Fields()
	} else {
		fields, err = c.fieldsOf(&portal{command: st.command})
	}
	if err != nil {
		return err
	}
	st.described = fields
	c.send(&pgproto3.ParameterDescription{ParameterOIDs: xslices.Map(st.parameters, func(p pgtypes.Parameter) uint32 { return p.OID })})
	c.describeRows(fields, nil)
	return nil
}

func (c *conn) describePortal(name string) error {
	p, err := c.portal(name)
	if err != nil {
		return err
	}
	fields, err := c.fieldsOf(p)
	if err != nil {
		return err
	} else if err := p.formats.check(len(fields)); err != nil {
		return err
	}
	if p.source != nil { // JDBC goes by this for later executions
		p.source.described = fields
	}
	c.describeRows(fields, c.formatsOf(p))
	return nil
}
