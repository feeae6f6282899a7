"""Lists, queries and subscribes through psycopg 3. The PG variables say where the server is."""
import datetime
import decimal
import itertools

import psycopg

with psycopg.connect() as conn:
    print(conn.execute("SELECT table_name, table_type FROM information_schema.tables WHERE table_schema = %s ORDER BY 1", ["public"]).fetchall())
    for binary in False, True:
        cursor = conn.cursor(binary=binary)
        row = cursor.execute("SELECT * FROM items WHERE id = %s", [1]).fetchone()
        assert row == (1, "tea", decimal.Decimal("2.50"), datetime.datetime(2026, 3, 1, 8, 0, 0, 250000, datetime.timezone.utc), ["hot", 'a "b"']), row
        values = [True, 7, 2**40, 2**70, 1.5, decimal.Decimal("-0.00125"), "é'", b"\0\xff", datetime.date(2026, 3, 1), datetime.time(8, 0, 1),
                  datetime.datetime(2026, 3, 1, 8, 0, 0, 1), row[3], datetime.timedelta(days=-1, seconds=5), [1, None], None]
        for value, placeholder in itertools.product(values, ["%s", "%b"]):
            got, = cursor.execute("SELECT " + placeholder, [value]).fetchone()
            assert got == value, (got, value)
    print([conn.execute("SELECT n FROM hits WHERE status = %s", [status]).fetchall() for status in [200, 500, 404] * 3][-3:])  # it prepares from the sixth
    print(conn.execute("SELECT name FROM items WHERE id = ANY(%s) AND added > %s AND name LIKE %s LIMIT %s", [[1, 2], row[3], "j%", 5]).fetchall())
    try:
        with conn.transaction():
            conn.execute("DROP TABLE items")
    except psycopg.errors.InsufficientPrivilege as error:
        print(error.sqlstate)

    with conn.cursor("changes") as cursor:
        cursor.execute("SELECT * FROM ticks WHERE n > %s EMIT CHANGES", [0])
        print([op for op, _ in cursor.fetchmany(3)])

conn = psycopg.connect(autocommit=True)
changes = conn.cursor().stream("SELECT * FROM ticks WHERE n > 0 EMIT CHANGES")
print([op for op, _ in itertools.islice(changes, 3)])
conn.cancel()
try:
    list(changes)
except psycopg.errors.QueryCanceled as error:
    print(error.sqlstate)
