-- Apache Flink gives the same answers, except that its LAG gives rows with one time the same value.
.read tables.sql

-- Peers share a running total.
SELECT * FROM (SELECT id, ts, SUM(qty) OVER w AS total, COUNT(DISTINCT px) OVER w AS prices FROM trades WINDOW w AS (ORDER BY ts)) WHERE id <= 14;

-- A frame of rows.
SELECT id, px, MIN(px) OVER w AS low, FIRST_VALUE(qty) OVER w AS first_qty, LAST_VALUE(qty) OVER w AS last_qty FROM trades WHERE sym = 'b'
WINDOW w AS (PARTITION BY sym ORDER BY ts ROWS BETWEEN 2 PRECEDING AND CURRENT ROW);

-- A frame of time includes its edge.
SELECT id, ts, COUNT(*) OVER w AS n, MAX(px) OVER w AS high FROM trades WHERE sym = 'b'
WINDOW w AS (ORDER BY ts RANGE BETWEEN INTERVAL '5' SECOND PRECEDING AND CURRENT ROW);

-- LAG, with a default.
SELECT id, px, LAG(px, 2, 0) OVER (PARTITION BY sym ORDER BY ts) AS before_last FROM trades WHERE id <= 12;
