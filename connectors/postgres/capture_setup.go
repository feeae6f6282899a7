package postgres

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/streamsql/streamsql/connectors/outage"
	"github.com/streamsql/streamsql/connectors/postgres/pgoutput"
	"github.com/streamsql/streamsql/engine/xslices"
)

// The SQLSTATEs of change capture.
const (
	duplicateObject = "42710"
	objectInUse     = "55006"
)

// roleMark stands for the user's name in a statement. No name has this byte.
const roleMark = "\x00"

// lacks returns the error for something that the database lacks, with the statements that give it.
func (c *conn) lacks(ctx context.Context, what string, statements ...string) error {
	role, err := c.query(ctx, "SELECT quote_ident(current_user)")
	if err != nil {
		return err
	}
	return fmt.Errorf("%s; as a superuser, run:%s", what, xslices.Join(statements, "", func(s string) string {
		return "\n  " + printable(strings.ReplaceAll(s, roleMark, role[0][0])) + ";"
	}))
}

const serverQuery = `
SELECT current_setting('server_version_num'), current_setting('wal_level'),
    rolsuper OR rolreplication OR EXISTS (SELECT FROM pg_roles WHERE rolname = 'rds_replication' AND pg_has_role(oid, 'member')),
    current_setting('max_replication_slots'), (SELECT count(*) FROM pg_replication_slots),
    current_setting('max_wal_senders'), (SELECT count(*) FROM pg_stat_replication), current_database()
FROM pg_roles WHERE rolname = current_user`

// checkServer fails unless the user can replicate, and returns the database's name. With newSlot, there must be room for one more.
func (c *conn) checkServer(ctx context.Context, newSlot bool) (database string, err error) {
	rows, err := c.query(ctx, serverQuery)
	if err != nil {
		return "", err
	}
	number := func(i int) int {
		n, _ := strconv.Atoi(rows[0][i])
		return n
	}
	if number(0) < 130000 {
		return "", errors.New("change capture needs PostgreSQL 13 or later")
	}
	var faults, statements []string
	if rows[0][1] != "logical" {
		faults, statements = append(faults, "wal_level is "+rows[0][1]), append(statements, "ALTER SYSTEM SET wal_level = logical")
	}
	for i, setting := range []string{"max_replication_slots", "max_wal_senders"} {
		if most, used := number(3+2*i), number(4+2*i); newSlot && used >= most {
			faults, statements = append(faults, setting+" is used up"), append(statements, fmt.Sprintf("ALTER SYSTEM SET %s = %d", setting, most+10))
		}
	}
	restart := len(faults) > 0
	if rows[0][2] != "t" {
		faults, statements = append(faults, "this user may not replicate"), append(statements, "ALTER ROLE "+roleMark+" REPLICATION")
	}
	if len(faults) > 0 {
		if err = c.lacks(ctx, strings.Join(faults, ", and "), statements...); restart {
			err = fmt.Errorf("%w\nand then restart the server", err)
		}
	}
	return rows[0][7], err
}

// checkTable fails unless a snapshot would have all of a table's rows, and the log could remove each.
func (c *conn) checkTable(ctx context.Context, t *selectedTable) error {
	var unidentified []string
	for _, l := range t.leaves { // PostgreSQL refuses every UPDATE and DELETE of such a table, once it is published
		if !l.identified && t.published == "" || len(t.identity) == 0 && l.identified && !l.full {
			unidentified = append(unidentified, "ALTER TABLE "+l.name+" REPLICA IDENTITY FULL")
		}
	}
	if len(unidentified) > 0 {
		return c.lacks(ctx, "the table has no primary key by which the log can find a row", unidentified...)
	}
	rights, err := c.query(ctx, "SELECT has_any_column_privilege($1::oid, 'SELECT'), row_security_active($1::oid)", t.oid)
	switch {
	case err != nil:
		return err
	case t.unreadable || rights[0][0] != "t":
		return c.lacks(ctx, "this user may not read the table", "GRANT SELECT ON "+t.name+" TO "+roleMark)
	case rights[0][1] == "t":
		return c.lacks(ctx, "row security would hide rows from the snapshot, but not from the log", "ALTER ROLE "+roleMark+" BYPASSRLS")
	}
	return nil
}

// publicationQuery gives the last two columns through JSON, since they are new in PostgreSQL 15.
const publicationQuery = `
SELECT pubinsert AND pubupdate AND pubdelete AND pubtruncate, pubviaroot, t.pubname IS NOT NULL,
    concat(p.oid, ' ', (SELECT oid FROM pg_publication_rel WHERE prpubid = p.oid AND prrelid = $2)),
    to_jsonb(t) ->> 'rowfilter', to_jsonb(t) ->> 'attnames'
FROM pg_publication p LEFT JOIN pg_publication_tables t ON t.pubname = p.pubname AND schemaname = $3 AND tablename = $4
WHERE p.pubname = $1`

// published returns the selectedTable's field of that name. It fails if the publication would leave changes out.
func (c *conn) published(ctx context.Context, publication string, t *selectedTable) (string, error) {
	rows, err := c.query(ctx, publicationQuery, publication, t.oid, unquote(t.schema), t.bareName())
	if err != nil || len(rows) == 0 {
		return "", err
	}
	row, alter := rows[0], "ALTER PUBLICATION "+quote(publication)
	var listed []string
	_ = json.Unmarshal([]byte(row[5]), &listed) // with no list, it has every column
	unlisted := func(c pgoutput.Column) bool { return c.Name != "" && listed != nil && !slices.Contains(listed, c.Name) }
	switch {
	case row[0] != "t":
		return "", c.lacks(ctx, "the publication leaves some kinds of change out", alter+" SET (publish = 'insert, update, delete, truncate')")
	case t.partitioned && row[1] != "t":
		return "", c.lacks(ctx, "the publication has partitions in place of their table", alter+" SET (publish_via_partition_root = true)")
	case row[2] != "t":
		return "", nil
	case row[4] != "" || slices.ContainsFunc(t.Columns, unlisted):
		return "", c.lacks(ctx, "the publication leaves some of the table's rows or columns out", alter+" DROP TABLE "+t.name, alter+" ADD TABLE "+t.name)
	}
	return row[3], nil
}

// publish adds a table to the source's publication, which it creates if need be. Other jobs may be doing the same.
func (s *captureSource) publish(ctx context.Context, c *conn, t *selectedTable) error {
	exists, err := c.query(ctx, "SELECT 1 FROM pg_publication WHERE pubname = $1", s.publication)
	if err != nil {
		return err
	}
	statement := "ALTER PUBLICATION " + quote(s.publication) + " ADD TABLE " + t.name
	if len(exists) == 0 {
		statement = "CREATE PUBLICATION " + quote(s.publication) + " FOR TABLE " + t.name + " WITH (publish_via_partition_root = true)"
	}
	if s.publishes {
		err = c.exec(ctx, statement)
	}
	switch raced := hasSQLState(err, duplicateObject, keyExists); {
	case !s.publishes || hasSQLState(err, noPrivilege):
		return c.lacks(ctx, "the table is not in the publication "+quote(s.publication)+", and this user may not add it", statement)
	case raced && len(exists) == 0:
		return s.publish(ctx, c, t)
	case raced:
		return nil
	}
	return err
}

// prepareTable is selectTable for a table that is about to be read, and sees that it is published.
func (s *captureSource) prepareTable(ctx context.Context, c *conn) (*selectedTable, error) {
	t, err := s.selectTable(ctx, c)
	if err == nil {
		err = c.checkTable(ctx, t)
	}
	if err != nil || t.published != "" {
		return t, err
	}
	if err := s.publish(ctx, c, t); err != nil {
		return nil, err
	}
	if t, err = s.selectTable(ctx, c); err == nil && t.published == "" {
		err = errors.New("the publication has this partition as a part of its table; capture that table, or name another publication")
	}
	return t, err
}

// slotState is what the server says of a replication slot.
type slotState struct {
	exists, active, lost bool
	confirmed            string
}

const slotQuery = `
SELECT active, wal_status = 'lost', confirmed_flush_lsn, plugin = 'pgoutput' AND database = current_database() FROM pg_replication_slots WHERE slot_name = $1`

func (c *conn) slotState(ctx context.Context, slot string) (slotState, error) {
	rows, err := c.query(ctx, slotQuery, slot)
	if err != nil || len(rows) == 0 {
		return slotState{}, err
	} else if rows[0][3] != "t" {
		return slotState{}, fmt.Errorf("the replication slot %s is of another database or plugin; give slot.name another value", slot)
	}
	return slotState{true, rows[0][0] == "t", rows[0][1] == "t", rows[0][2]}, nil
}

// errSlotInUse passes once the server has noticed that the last run is gone.
func errSlotInUse(slot string) error {
	return &outage.Transient{Cause: fmt.Errorf("another process is reading the replication slot %s", slot)}
}

func (c *conn) dropSlot(ctx context.Context, slot string) error {
	_, err := c.query(ctx, "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = $1 AND database = current_database()", slot)
	if hasSQLState(err, objectInUse) {
		return errSlotInUse(slot)
	}
	return err
}
