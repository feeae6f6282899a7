-- Without a watermark, results show at once, and only the rows that change are taken back.
SET 'emit' = 'changes';
CREATE TABLE steps (n INT, ts TIMESTAMP(0));

SELECT n, LEAD(n) OVER (ORDER BY ts) AS next_n, MAX(n) OVER (ORDER BY ts) AS high FROM steps EMIT CHANGES;

SELECT window_start, window_end, COUNT(*) AS n
FROM TABLE(SESSION(TABLE steps, DESCRIPTOR(ts), INTERVAL '5' SECOND)) GROUP BY window_start, window_end EMIT CHANGES;

SELECT * FROM steps MATCH_RECOGNIZE (
  ORDER BY ts MEASURES A.n AS low, B.n AS high, MATCH_PROCTIME() AS found PATTERN (A B) DEFINE B AS B.n > A.n) EMIT CHANGES;

INSERT INTO steps VALUES (1, TIMESTAMP '2026-01-01 00:00:00'), (3, TIMESTAMP '2026-01-01 00:00:10');
.tick
INSERT INTO steps VALUES (2, TIMESTAMP '2026-01-01 00:00:05');
.tick
DELETE FROM steps WHERE n = 2;
.tick
