.read tables.sql

-- With a watermark a window closes. Without one it updates.
EXPLAIN SELECT window_start, item, SUM(price * 2) AS total
FROM HOP(bids, ts, INTERVAL '2' SECOND, INTERVAL '10' SECOND) WHERE price > 0 GROUP BY window_start, item;
EXPLAIN SELECT window_end, COUNT(*) AS n FROM TUMBLE(clicks, ts, INTERVAL '1' MINUTE) GROUP BY window_end;
EXPLAIN SELECT window_end, COUNT(*) AS n FROM TUMBLE(clicks, pt, INTERVAL '1' MINUTE) GROUP BY window_end;

-- The windows of a CUMULATE share their start, so that alone does not name one.
EXPLAIN SELECT window_start, COUNT(*) AS n FROM CUMULATE(bids, ts, INTERVAL '1' MINUTE, INTERVAL '1' HOUR) GROUP BY window_start;

-- A frontier holds through a shift, a union and a window.
EXPLAIN WITH events AS (SELECT ts + INTERVAL '1' SECOND AS t FROM bids UNION ALL SELECT ts FROM items),
minutes AS (SELECT window_time AS t, COUNT(*) AS n FROM TUMBLE(events, t, INTERVAL '1' MINUTE) GROUP BY window_time)
SELECT window_end, MAX(n) AS peak FROM TUMBLE(minutes, t, INTERVAL '1' HOUR) GROUP BY window_end;

EXPLAIN SELECT bidder, window_end, COUNT(*) AS n
FROM TABLE(SESSION(TABLE bids PARTITION BY bidder, DESCRIPTOR(ts), INTERVAL '1' MINUTE)) GROUP BY bidder, window_end;

-- A comparison with NOW() is solved for the moment when it changes. Any other use is tested anew.
EXPLAIN SELECT who FROM clicks GROUP BY who HAVING MAX(ts) < NOW() - INTERVAL '5' MINUTE;
EXPLAIN SELECT who FROM clicks WHERE CAST(ts AS DATE) = CURRENT_DATE;
EXPLAIN SELECT who, COUNT(*) AS n, NOW() AS changed FROM clicks GROUP BY who;

SET 'early-results' = 'true';
EXPLAIN SELECT window_start, COUNT(*) AS n FROM TUMBLE(bids, ts, INTERVAL '1' DAY) GROUP BY window_start;

SET 'state-ttl' = '1h';
EXPLAIN SELECT who, COUNT(DISTINCT page) AS pages FROM clicks GROUP BY who;
