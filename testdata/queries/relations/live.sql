-- Each query follows rows that come out of order, change and go, and goes on after a restart.
CREATE TABLE trades (id INT PRIMARY KEY, sym STRING, minute INT);
CREATE TABLE quotes (sym STRING, minute INT, price INT, PRIMARY KEY (sym, minute));
SELECT id, price FROM trades ASOF LEFT JOIN quotes USING (sym, minute) EMIT CHANGES;
SELECT DISTINCT ON (sym) sym, price FROM quotes ORDER BY minute DESC EMIT CHANGES;
PIVOT quotes ON sym IN ('a', 'b') USING max(price) GROUP BY minute EMIT CHANGES;
SELECT min, max, count FROM (SUMMARIZE SELECT price FROM quotes) EMIT CHANGES;
SELECT time_bucket_gapfill(INTERVAL '1' MINUTE, TIMESTAMP '2026-01-01 00:00:00' + INTERVAL (minute) MINUTE) AS bucket, count(*) AS n
FROM quotes GROUP BY 1 EMIT CHANGES;
SELECT sum(i) AS total FROM quotes, generate_series(1, minute) AS s (i) EMIT CHANGES;

INSERT INTO trades VALUES (1, 'a', 2), (2, 'a', 5), (3, 'b', 5);
INSERT INTO quotes VALUES ('a', 4, 40);
.tick
INSERT INTO quotes VALUES ('a', 1, 10), ('b', 4, 41);
.tick
.restart
DELETE FROM quotes WHERE minute = 4;
INSERT INTO trades VALUES (1, 'a', 0);
.tick
