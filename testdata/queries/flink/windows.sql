-- The answers to these queries agree with those of Apache Flink 2.1.0.
.read tables.sql
SET 'batch-rows' = '3';

-- Named arguments.
SELECT window_start, window_end, window_time, COUNT(DISTINCT rider) AS riders
FROM TABLE(HOP(DATA => TABLE rides, TIMECOL => DESCRIPTOR(ts), SLIDE => INTERVAL '5' MINUTES, SIZE => INTERVAL '15' MINUTES))
GROUP BY window_start, window_end, window_time;

-- Grouping sets within a window.
SELECT window_start, city, GROUPING(city) AS is_total, SUM(km) AS km FROM TABLE(TUMBLE(TABLE rides, DESCRIPTOR(ts), INTERVAL '15' MINUTE))
GROUP BY window_start, window_end, GROUPING SETS ((city), ());

-- HOP in GROUP BY.
SELECT HOP_START(ts, INTERVAL '5' MINUTE, INTERVAL '10' MINUTE) AS s, HOP_END(ts, INTERVAL '5' MINUTE, INTERVAL '10' MINUTE) AS e, MAX(fare) AS top
FROM rides GROUP BY HOP(ts, INTERVAL '5' MINUTE, INTERVAL '10' MINUTE) HAVING COUNT(*) > 1;

-- TUMBLE_ROWTIME chains group windows.
SELECT TUMBLE_END(t, INTERVAL '10' MINUTE) AS e, MAX(n) AS peak
FROM (SELECT TUMBLE_ROWTIME(ts, INTERVAL '2' MINUTE) AS t, COUNT(*) AS n FROM rides GROUP BY TUMBLE(ts, INTERVAL '2' MINUTE))
GROUP BY TUMBLE(t, INTERVAL '10' MINUTE);

-- Sessions without a key.
SELECT window_start, window_end, COUNT(*) AS n, COUNT(DISTINCT uid) AS users FROM TABLE(SESSION(TABLE app, DESCRIPTOR(ts), INTERVAL '2' MINUTE)) GROUP BY window_start, window_end;

-- Open, high, low and close.
SELECT window_start, FIRST_VALUE(fare) AS o, MAX(fare) AS h, MIN(fare) AS l, LAST_VALUE(fare) AS c
FROM TABLE(TUMBLE(TABLE rides, DESCRIPTOR(ts), INTERVAL '10' MINUTE)) GROUP BY window_start, window_end;

-- A window over a union of streams.
WITH activity AS (SELECT rider AS who, ts FROM rides UNION ALL SELECT uid, ts FROM app)
SELECT window_start, COUNT(*) AS n, COUNT(DISTINCT who) AS people FROM TABLE(TUMBLE(TABLE activity, DESCRIPTOR(ts), INTERVAL '10' MINUTE)) GROUP BY window_start, window_end;

-- A window over a subquery.
SELECT window_start, SUM(km) AS km FROM TABLE(TUMBLE((SELECT km, ts FROM rides WHERE city = 'oslo'), DESCRIPTOR(ts), INTERVAL '10' MINUTE)) GROUP BY window_start, window_end;

-- A window function without TABLE around it.
SELECT window_start, COUNT(*) AS n FROM TUMBLE(TABLE rides, DESCRIPTOR(ts), INTERVAL '10' MINUTES) GROUP BY window_start, window_end;

-- The change from one window to the next.
WITH w AS (SELECT window_time AS t, SUM(fare) AS fares FROM TABLE(TUMBLE(TABLE rides, DESCRIPTOR(ts), INTERVAL '5' MINUTE)) GROUP BY window_start, window_end, window_time)
SELECT t, fares, fares - LAG(fares) OVER (ORDER BY t) AS change FROM w;

-- SESSION in GROUP BY.
SELECT uid, SESSION_START(ts, INTERVAL '1' MINUTE) AS s, SESSION_ROWTIME(ts, INTERVAL '1' MINUTE) AS t, COUNT(*) AS seen
FROM app GROUP BY uid, SESSION(ts, INTERVAL '1' MINUTE);

-- A cumulative window with a negative offset.
SELECT window_start, window_end, SUM(fare) AS fares FROM TABLE(CUMULATE(TABLE rides, DESCRIPTOR(ts), INTERVAL '5' MINUTE, INTERVAL '15' MINUTE, INTERVAL '-5' MINUTE)) GROUP BY window_start, window_end;

-- ROLLUP within a hopping window.
SELECT window_end, city, rider, COUNT(*) AS n FROM TABLE(HOP(TABLE rides, DESCRIPTOR(ts), INTERVAL '20' MINUTE, INTERVAL '40' MINUTE)) WHERE city <> 'oslo'
GROUP BY window_start, window_end, ROLLUP (city, rider);

-- An aggregate over closed windows.
SELECT city, MAX(n) AS peak, COUNT(*) AS windows FROM (
  SELECT city, COUNT(*) AS n FROM TABLE(TUMBLE(TABLE rides, DESCRIPTOR(ts), INTERVAL '5' MINUTE)) GROUP BY city, window_start, window_end) GROUP BY city;

-- DISTINCT within windows.
SELECT DISTINCT window_start, window_end, uid FROM TABLE(TUMBLE(TABLE app, DESCRIPTOR(ts), INTERVAL '10' MINUTE));
