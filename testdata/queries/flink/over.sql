-- The answers to these queries agree with those of Apache Flink 2.1.0.
.read tables.sql
SET 'batch-rows' = '3';

-- A named window.
SELECT id, COUNT(*) OVER w AS n, AVG(km) OVER w AS mean, MAX(fare) OVER w AS top FROM rides
WINDOW w AS (PARTITION BY city ORDER BY ts RANGE BETWEEN INTERVAL '6' MINUTE PRECEDING AND CURRENT ROW);

-- Outliers against the recent deviation.
SELECT id, km FROM (
  SELECT id, km, AVG(km) OVER w AS mean, STDDEV_POP(km) OVER w AS dev FROM rides WINDOW w AS (ORDER BY ts ROWS 3 PRECEDING)) WHERE km > mean + dev;

-- Distinct values so far.
SELECT id, COUNT(DISTINCT driver) OVER (PARTITION BY rider ORDER BY ts) AS drivers FROM rides;

-- Sessions numbered with LAG and a running sum.
SELECT uid, ts, SUM(fresh) OVER (PARTITION BY uid ORDER BY ts) AS visit FROM (
  SELECT uid, ts, CASE WHEN TIMESTAMPDIFF(SECOND, LAG(ts) OVER (PARTITION BY uid ORDER BY ts), ts) <= 60 THEN 0 ELSE 1 END AS fresh FROM app);

-- LAG with a distance and a default.
SELECT uid, screen, LAG(screen, 2, 'none') OVER (PARTITION BY uid ORDER BY ts) AS two_back FROM app;

-- A trail in processing time.
SELECT uid, LISTAGG(screen, '>') OVER (PARTITION BY uid ORDER BY pt ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) AS trail FROM app;

-- Rows numbered in time order.
SELECT id, ROW_NUMBER() OVER (PARTITION BY rider ORDER BY ts) AS nth FROM rides;

-- The last known value.
SELECT id, LAST_VALUE(city) OVER (PARTITION BY rider ORDER BY ts) AS city FROM rides;

-- RANK in time order.
SELECT id, RANK() OVER (PARTITION BY city ORDER BY ts) AS r FROM rides;

-- A moving average of windows.
WITH w AS (SELECT window_time AS t, city, SUM(km) AS km FROM TABLE(TUMBLE(TABLE rides, DESCRIPTOR(ts), INTERVAL '5' MINUTE)) GROUP BY window_start, window_end, window_time, city)
SELECT t, city, AVG(km) OVER (PARTITION BY city ORDER BY t ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) AS smooth FROM w;

-- A total that starts again in each window.
SELECT id, SUM(km) OVER (PARTITION BY window_start, window_end ORDER BY window_time) AS km FROM TABLE(TUMBLE(TABLE rides, DESCRIPTOR(ts), INTERVAL '10' MINUTE));
