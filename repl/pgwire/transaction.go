package pgwire

import (
	"cmp"
	"fmt"
	"slices"
)

// transaction is a connection's transaction block. Since a client writes nothing, that only
// decides which rows its queries see, and for how long its cursors and settings last.
type transaction struct {
	open, failed bool
	// repeatable is set if all its queries are to see the tables as its first did.
	repeatable bool
	// onCommit has the settings that a commit leaves, which lack those of SET LOCAL. It is replaced, and never changed.
	onCommit map[string]string
	// savepoints begins with one that has no name, for BEGIN.
	savepoints []savepoint
}

// savepoint is what a rollback restores.
type savepoint struct {
	name               string
	settings, onCommit map[string]string
	portalsMade        int64
}

func (c *conn) save(name string) error {
	if len(c.savepoints) > maxSavepoints {
		return errorf(programLimitExceeded, "a transaction may have %d savepoints; RELEASE some", maxSavepoints)
	}
	c.savepoints = append(c.savepoints, savepoint{name, c.settings, c.onCommit, c.portalsMade})
	return nil
}

// rollBackTo undoes the settings and closes the cursors that have come since a savepoint, which stays.
func (c *conn) rollBackTo(i int) {
	saved := c.savepoints[i]
	c.closePortals(func(p *portal) bool { return p.kind == selectRows && p.serial > saved.portalsMade })
	c.failed, c.onCommit, c.savepoints = false, saved.onCommit, c.savepoints[:i+1]
	c.adopt(saved.settings)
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
		c.transaction = transaction{open: true, onCommit: c.settings}
		return cmp.Or(c.save(""), c.set("transaction_isolation", cmp.Or(level, c.settings["default_transaction_isolation"]), true))
	})
}

func (w *words) endTransaction(commits bool) *command {
	if w.accept("work", "transaction"); !commits && w.accept("to savepoint", "to") {
		c := w.atSavepoint("ROLLBACK", (*conn).rollBackTo)
		c.recovers = true
		return c
	}
	return &command{kind: utility, recovers: true, apply: func(c *conn) (string, error) {
		tag := "COMMIT"
		if !commits || c.failed {
			tag = "ROLLBACK"
		}
		if !c.open {
			return tag, nil
		} else if tag == "ROLLBACK" {
			c.rollBackTo(0)
		}
		settings := c.onCommit
		c.transaction = transaction{}
		c.closePortals((*portal).endsWithTransaction)
		c.session.Unpin()
		c.adopt(settings)
		return tag, nil
	}}
}

var errNoTransaction = errorf(noActiveTransaction, "a savepoint belongs to a transaction; BEGIN one first")

// savepointName cuts a name to 63 characters, much as PostgreSQL does, so that it takes little memory.
func (w *words) savepointName() string { return fmt.Sprintf("%.63s", w.next()) }

func (w *words) savepoint() *command {
	name := w.savepointName()
	return simply("SAVEPOINT", func(c *conn) error {
		if !c.open {
			return errNoTransaction
		}
		return c.save(name)
	})
}

// atSavepoint reads a name, and returns the command that acts on the index of the latest savepoint that has it.
func (w *words) atSavepoint(tag string, act func(*conn, int)) *command {
	name := w.savepointName()
	return simply(tag, func(c *conn) error {
		if !c.open {
			return errNoTransaction
		}
		for i := len(c.savepoints) - 1; i > 0; i-- {
			if c.savepoints[i].name == name {
				act(c, i)
				return nil
			}
		}
		return errorf(invalidSavepoint, "the savepoint %q does not exist", name)
	})
}

// discard makes the connection as it was at its start, for a pool to pass on.
func (c *conn) discard() error {
	c.closePortals(func(p *portal) bool { return p.kind == selectRows })
	clear(c.statements)
	return c.resetAll()
}
