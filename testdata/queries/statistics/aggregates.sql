CREATE VIEW requests AS SELECT host, TIMESTAMP '2026-03-01 08:00:00' + s * INTERVAL '1' SECOND AS ts, path, ms, served FROM (VALUES
  ('a', 50, '/b', 40, 25), ('a', 0, '/a', 10, 100), ('a', 30, '/a', 20, 130), ('a', 40, '/c', 900, 10), ('a', 70, '/b', 30, 65),
  ('a', 100, '/b', NULL, 70), ('b', 10, '/a', 15, 7), ('b', 80, '/c', 25, 7)
) AS v (host, s, path, ms, served);

SELECT host, percentile_cont([0.5, 0.75]) WITHIN GROUP (ORDER BY ms) AS cont, percentile_cont(0.25) WITHIN GROUP (ORDER BY ms DESC) AS high,
  quantile_disc(ms, [0, 0.5, 1]) AS disc, quantile(path, 0.5) AS path, median(ts) AS middle, mad(ms) AS mad
FROM requests GROUP BY host ORDER BY host;
SELECT host, mode(path) AS mode, mode() WITHIN GROUP (ORDER BY path DESC) AS last_mode, approx_top_k(path, 2) AS top, histogram(path) AS paths,
  histogram(ms, [10, 100.5]) AS times, round(entropy(path), 4) AS entropy
FROM requests GROUP BY host ORDER BY host;
SELECT round(corr(ms, served), 6) AS corr, round(regr_slope(served, epoch(ts)), 6) AS slope, round(regr_intercept(ms, served), 6) AS intercept,
  round(regr_r2(ms, served), 6) AS r2, round(covar_samp(ms, served), 6) AS covar, regr_count(ms, served) AS n,
  round(weighted_avg(ms, served), 6) AS weighted, round(geomean(ms), 6) AS geomean
FROM requests;
SELECT corr(ms, 1) AS corr, regr_slope(ms, 1) AS slope, regr_intercept(ms, 1) AS intercept, regr_r2(1, ms) AS r2, mode(ms) FILTER (WHERE ms < 0) AS mode
FROM requests;
SELECT sum(ms > 20) AS slow, countif(ms > 20) AS counted, max(ms, 3) AS worst, min(DISTINCT path, 2) AS paths, arg_max(path, ms, 2) AS slowest,
  arg_min(DISTINCT served, served, 2) AS least, bit_or(served) AS bits, avg(ts) AS ts
FROM requests;
SELECT ts, mode(path) OVER w AS mode, quantile_disc(ms, 0.5) OVER w AS median, max(ms, 2) OVER w AS worst, round(covar_pop(ms, served) OVER w, 3) AS covar
FROM requests WHERE host = 'a' WINDOW w AS (ORDER BY ts ROWS 2 PRECEDING) ORDER BY ts;

-- A share stays a fraction.
SET 'integer-division' = 'true';
SELECT avg(served >= 100) AS share FROM requests;

-- Host a counts 100, 130, 10, 25, 65, 70, with one reset.
SELECT host, counter_increase(ts, served) AS increase, counter_rate(ts, served) AS rate FROM requests GROUP BY host ORDER BY host;
SELECT window_start, counter_increase(ts, served) AS increase
FROM HOP(requests, ts, INTERVAL '30' SECOND, INTERVAL '1' MINUTE) WHERE host = 'a' GROUP BY window_start, window_end ORDER BY window_start;
SELECT window_start, counter_increase(ts, served) AS increase, mode(path) AS mode
FROM SESSION((SELECT * FROM requests WHERE host = 'a'), ts, INTERVAL '25' SECOND) GROUP BY window_start, window_end ORDER BY window_start;
SELECT ts, counter_increase(ts, served) OVER (ORDER BY ts) AS so_far,
  counter_rate(ts, served) OVER (ORDER BY ts RANGE INTERVAL '30' SECOND PRECEDING) AS rate
FROM requests WHERE host = 'a' ORDER BY ts;

SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY ms, path) FROM requests;
SELECT percentile_disc(ms, [0.5, 2]) FROM requests;
SELECT approx_top_k(path, 0) FROM requests;
SELECT counter_rate(served, ts) FROM requests;
SELECT cidr_match(host, '10.0.0.0/8') FROM requests;
