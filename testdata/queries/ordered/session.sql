-- Apache Flink gives the same answers.
.read tables.sql

-- A row exactly one gap after the last joins its session.
SELECT window_start, window_end, COUNT(*) AS n, SUM(qty) AS qty
FROM TABLE(SESSION(TABLE trades, DESCRIPTOR(ts), INTERVAL '3' SECOND)) GROUP BY window_start, window_end;

-- By key.
SELECT sym, window_start, window_end, COUNT(DISTINCT px) AS prices
FROM TABLE(SESSION(TABLE trades PARTITION BY sym, DESCRIPTOR(ts), INTERVAL '5' SECOND)) GROUP BY sym, window_start, window_end;

-- Each row with its bounds.
SELECT id, window_start, window_end, window_time
FROM TABLE(SESSION(TABLE trades PARTITION BY sym, DESCRIPTOR(ts), INTERVAL '5' SECOND)) WHERE sym = 'b';
