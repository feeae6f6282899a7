-- Without ORDER BY, LIMIT takes the windows that close first, even if all close in one batch.
CREATE TABLE t (ts TIMESTAMP(3), k AS SECOND(ts), WATERMARK FOR ts AS ts) WITH ('connector' = 'datagen');
.mock t
SELECT window_start, k, count(*) AS n FROM TUMBLE(t, ts, INTERVAL '1' SECOND) GROUP BY window_start, k LIMIT 3;
INSERT INTO t VALUES
  (TIMESTAMP '2026-01-01 00:00:00'), (TIMESTAMP '2026-01-01 00:00:01'), (TIMESTAMP '2026-01-01 00:00:02'),
  (TIMESTAMP '2026-01-01 00:00:03'), (TIMESTAMP '2026-01-01 00:00:04'), (TIMESTAMP '2026-01-01 00:00:05'),
  (TIMESTAMP '2026-01-01 00:00:06'), (TIMESTAMP '2026-01-01 00:00:07'), (TIMESTAMP '2026-01-01 00:00:08');
.tick
