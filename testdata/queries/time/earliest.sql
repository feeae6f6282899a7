-- The earliest rows by event time are emitted once, when the watermark shows that none can come before them.
CREATE TABLE e (id STRING, v INT, ts TIMESTAMP(0), WATERMARK FOR ts AS ts - INTERVAL '10' SECOND);
CREATE TABLE archive (id STRING, v INT, ts TIMESTAMP(0)) WITH ('connector' = 'filesystem', 'path' = 'archive', 'format' = 'json');
.mock archive
CREATE VIEW firsts AS SELECT * FROM e QUALIFY ROW_NUMBER() OVER (PARTITION BY id ORDER BY ts) = 1;
EXPLAIN SELECT * FROM firsts EMIT CHANGES;

SELECT * FROM firsts EMIT CHANGES;
SELECT window_end, COUNT(*) AS newcomers FROM TUMBLE(firsts, ts, INTERVAL '1' MINUTE) GROUP BY window_end EMIT CHANGES;
SELECT v, ts FROM e ORDER BY ts LIMIT 2 OFFSET 1 EMIT CHANGES;

INSERT INTO e VALUES ('a', 1, TIMESTAMP '2026-01-01 00:00:08');
.tick
INSERT INTO e VALUES ('a', 2, TIMESTAMP '2026-01-01 00:00:05'), ('a', 3, TIMESTAMP '2026-01-01 00:00:05'), ('b', 4, TIMESTAMP '2026-01-01 00:00:16');
.tick
INSERT INTO e VALUES ('a', 5, TIMESTAMP '2026-01-01 00:01:10');
.tick
SHOW JOBS;

-- A sink that takes no removals accepts the first rows, but not the last.
CREATE TABLE feed (id STRING, v INT, ts TIMESTAMP(0), WATERMARK FOR ts AS ts) WITH ('connector' = 'datagen');
.mock feed
INSERT INTO archive SELECT * FROM feed QUALIFY ROW_NUMBER() OVER (PARTITION BY id ORDER BY ts DESC) = 1;
INSERT INTO archive SELECT * FROM feed QUALIFY ROW_NUMBER() OVER (PARTITION BY id ORDER BY ts) = 1;
INSERT INTO feed VALUES ('x', 1, TIMESTAMP '2026-01-01 00:00:01'), ('x', 2, TIMESTAMP '2026-01-01 00:00:02');
.tick
