package pgwire

import (
	"cmp"
	"maps"
	"slices"
)

// transaction is a connection's transaction block. Since a client writes nothing, that only
// decides which rows its queries see, and for how long its cursors and settings last.
type transaction struct {
	open, failed bool
	// repeatable is set if all its queries are to see the tables as its first did.
	repeatable bool
	// onCommit and onRollback are the settings that it leaves.
	onCommit, onRollback map[string]string
}

// admits refuses a command in a transaction that has failed.
func (c *conn) admits(command *command) error {
	if c.failed && !command.recovers && command.kind != emptyCommand {
		return errorf(inFailedTransaction, "current transaction is aborted, commands ignored until end of transaction block")
	}
	return nil
}

// isolationLevels begins with those under which each query sees the tables as they are then.
var isolationLevels = []string{"read committed", "read uncommitted", "repeatable read", "serializable"}

// isolation reads the modes of a transaction, and returns the level of isolation that they name, if any.
func (w *words) isolation() (level string) {
	for len(w.spans) > 0 {
		if w.accept("isolation level") {
			i := slices.IndexFunc(isolationLevels, func(level string) bool { return w.accept(level) })
			if i < 0 {
				w.expect(isolationLevels...)
			}
			level = isolationLevels[i]
		} else if !w.accept(",") {
			w.expect("isolation level", "read only", "read write", "deferrable", "not deferrable")
		}
	}
	return level
}

func (w *words) begin() *command {
	level := w.isolation()
	return simply("BEGIN", func(c *conn) error {
		if c.open {
			c.warn("there is already a transaction in progress")
			return nil
		}
		c.transaction = transaction{open: true, onCommit: maps.Clone(c.settings), onRollback: c.settings}
		return c.set("transaction_isolation", cmp.Or(level, c.settings["default_transaction_isolation"]), true)
	})
}

func (w *words) endTransaction(commits bool) *command {
	if w.accept("work", "transaction"); !commits && w.accept("to savepoint", "to") {
		c := w.savepoint("ROLLBACK")
		c.recovers = true
		return c
	}
	return &command{kind: utility, recovers: true, apply: func(c *conn) (string, error) {
		tag, settings := "ROLLBACK", c.onRollback
		if commits && !c.failed {
			tag, settings = "COMMIT", c.onCommit
		}
		if c.open {
			c.transaction = transaction{}
			c.closePortals((*portal).endsWithTransaction)
			c.session.Unpin()
			c.adopt(settings)
		}
		return tag, nil
	}}
}

// savepoint reads the name of one. Nothing needs saving, so going back to one only lets a failed transaction go on.
func (w *words) savepoint(tag string) *command {
	w.next()
	return simply(tag, func(c *conn) error {
		if !c.open {
			return errorf(noActiveTransaction, "a savepoint belongs to a transaction; BEGIN one first")
		}
		c.failed = false
		return nil
	})
}

// discard makes the connection as it was at its start, for a pool to pass on.
func (c *conn) discard() error {
	c.closePortals(func(p *portal) bool { return p.kind == selectRows })
	clear(c.statements)
	return c.resetAll()
}
