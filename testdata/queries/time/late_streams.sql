CREATE TABLE e (id STRING, ts TIMESTAMP(0), WATERMARK FOR ts AS ts);

-- A late row still enters those of its windows that are open.
SELECT window_end, LISTAGG(id) AS ids FROM HOP(e, ts, INTERVAL '1' MINUTE, INTERVAL '2' MINUTE) GROUP BY window_end EMIT CHANGES;
-- OVER, sessions and joins in time refuse any row behind the watermark.
SELECT id, COUNT(*) OVER (ORDER BY ts) AS nth FROM e EMIT CHANGES;
SELECT window_end, LISTAGG(id) AS ids FROM SESSION(e, ts, INTERVAL '1' MINUTE) GROUP BY window_start, window_end EMIT CHANGES;
SELECT a.id AS a, b.id AS b FROM e a JOIN e b ON b.ts > a.ts AND b.ts <= a.ts + INTERVAL '1' MINUTE EMIT CHANGES;
-- CURRENT_WATERMARK finds such rows.
SELECT id AS behind, CURRENT_WATERMARK(ts) AS mark FROM e WHERE ts < CURRENT_WATERMARK(ts) EMIT CHANGES;

INSERT INTO e VALUES ('a', TIMESTAMP '2026-01-01 00:00:10'), ('b', TIMESTAMP '2026-01-01 00:01:00');
.tick
INSERT INTO e VALUES ('late', TIMESTAMP '2026-01-01 00:00:50');
.tick
INSERT INTO e VALUES ('c', TIMESTAMP '2026-01-01 00:03:00');
.tick

SELECT CURRENT_WATERMARK(latest) FROM (SELECT MAX(ts) AS latest FROM e);
