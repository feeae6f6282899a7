-- An OVER that is partitioned by a window ends with the window.
CREATE TABLE sales (shop STRING, v INT, ts TIMESTAMP(0), WATERMARK FOR ts AS ts);
CREATE VIEW shares AS SELECT window_end, shop, v / SUM(v) OVER (PARTITION BY window_end) AS share, LEAD(shop) OVER (PARTITION BY window_end ORDER BY v) AS beaten_by
FROM TUMBLE(sales, ts, INTERVAL '1' MINUTE);
CREATE VIEW running AS SELECT ts, SUM(v) OVER (PARTITION BY window_start ORDER BY ts) AS so_far FROM TUMBLE(sales, ts, INTERVAL '1' MINUTE);
EXPLAIN SELECT * FROM shares EMIT CHANGES;
EXPLAIN SELECT * FROM running EMIT CHANGES;
SELECT * FROM shares EMIT CHANGES;
SELECT * FROM running EMIT CHANGES;
SET 'early-results' = 'true';
SELECT * FROM shares EMIT CHANGES;

INSERT INTO sales VALUES ('a', 1, TIMESTAMP '2026-01-01 00:00:10');
.tick
INSERT INTO sales VALUES ('b', 3, TIMESTAMP '2026-01-01 00:00:20'), ('a', 5, TIMESTAMP '2026-01-01 00:01:00');
.tick
INSERT INTO sales VALUES ('b', 7, TIMESTAMP '2026-01-01 00:02:00');
.tick
