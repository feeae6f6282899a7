-- EXPLAIN names the calls that keep more for a group the more rows it has.
EXPLAIN SELECT n % 10 AS k, MIN(n), APPROX_COUNT_DISTINCT(n), APPROX_PERCENTILE(n, 0.9) FROM generate() GROUP BY k;
EXPLAIN SELECT n % 10 AS k, SUM(n), COUNT(DISTINCT ts), MEDIAN(n), LISTAGG(n) FROM generate() GROUP BY k;
EXPLAIN SELECT MIN(c), SUM(c), APPROX_COUNT_DISTINCT(c) FROM (SELECT COUNT(*) AS c FROM generate() GROUP BY n % 10);
EXPLAIN SELECT window_end, MEDIAN(n) FROM TUMBLE(generate(event_time => 'ts'), ts, INTERVAL '1' MINUTE) GROUP BY window_end;
