-- A variable that takes no row has no time, and its match is still a result.
.mock t
CREATE TABLE t (v INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('connector' = 'stdin', 'format' = 'json');
SELECT * FROM t MATCH_RECOGNIZE (
  ORDER BY ts MEASURES FIRST(a.ts) AS since, b.v AS v
  PATTERN (a* b) WITHIN INTERVAL '5' SECOND DEFINE a AS a.v = 0, b AS b.v > 0
) ORDER BY since EMIT CHANGES;
INSERT INTO t VALUES (1, TIMESTAMP '2026-01-01 00:00:01'), (0, TIMESTAMP '2026-01-01 00:01:00');
.tick
