-- The answers to these queries agree with those of Apache Flink 2.1.0.
.read tables.sql
SET 'batch-rows' = '3';

-- The last ride of each city in each window.
SELECT window_start, city, id FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end, city ORDER BY ts DESC) AS rn
  FROM TABLE(TUMBLE(TABLE rides, DESCRIPTOR(ts), INTERVAL '10' MINUTE))) WHERE rn <= 1;

-- The two longest rides of each hopping window.
SELECT window_end, rn, id FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY km DESC) AS rn
  FROM TABLE(HOP(TABLE rides, DESCRIPTOR(ts), INTERVAL '10' MINUTE, INTERVAL '20' MINUTE))) WHERE rn < 3;

-- A leaderboard over an aggregate.
SELECT * FROM (SELECT rider, spent, ROW_NUMBER() OVER (ORDER BY spent DESC) AS place FROM (SELECT rider, SUM(fare) AS spent FROM rides GROUP BY rider)) WHERE place BETWEEN 2 AND 3;

-- Keeping the first by event time feeds a window.
CREATE VIEW firsts AS SELECT rider, city, ts FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY rider, city ORDER BY ts) AS rn FROM rides) WHERE rn = 1;
SELECT window_start, COUNT(*) AS newcomers FROM TABLE(TUMBLE(TABLE firsts, DESCRIPTOR(ts), INTERVAL '10' MINUTE)) GROUP BY window_start, window_end;

-- Keeping the last by processing time feeds an aggregate.
SELECT screen, COUNT(*) AS users FROM (SELECT screen, ROW_NUMBER() OVER (PARTITION BY uid ORDER BY pt DESC) AS rn FROM app) WHERE rn = 1 GROUP BY screen;

-- Keeping the first by PROCTIME().
SELECT ride, `method` FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY ride ORDER BY PROCTIME()) AS rn FROM payments) WHERE rn = 1;

-- QUALIFY.
SELECT city, id FROM rides QUALIFY ROW_NUMBER() OVER (PARTITION BY city ORDER BY km DESC) = 1;

-- OFFSET and FETCH.
SELECT id, km FROM rides ORDER BY km DESC OFFSET 2 ROWS FETCH NEXT 3 ROWS ONLY;

-- The earliest rows.
SELECT id, ts FROM rides ORDER BY ts LIMIT 3;

-- Keeping the first by event time feeds an interval join.
WITH first_paid AS (SELECT ride, amount, ts FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY ride ORDER BY ts ASC) AS rn FROM payments) WHERE rn = 1)
SELECT r.id, p.amount FROM rides r JOIN first_paid p ON p.ride = r.id AND p.ts BETWEEN r.ts AND r.ts + INTERVAL '5' MINUTE;

-- Each rider's first ride of a session.
SELECT rider, window_start, id FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY rider, window_start, window_end ORDER BY ts) AS rn
  FROM TABLE(SESSION(TABLE rides PARTITION BY rider, DESCRIPTOR(ts), INTERVAL '5' MINUTE))) WHERE rn = 1;

-- The leading city so far, in a cumulative window.
SELECT window_end, city, km FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY km DESC) AS rn FROM (
    SELECT window_start, window_end, city, SUM(km) AS km FROM TABLE(CUMULATE(TABLE rides, DESCRIPTOR(ts), INTERVAL '5' MINUTE, INTERVAL '20' MINUTE))
    GROUP BY window_start, window_end, city)) WHERE rn = 1;

-- A top-N of a top-N.
SELECT city, id FROM (SELECT *, ROW_NUMBER() OVER (ORDER BY km) AS r2 FROM (
  SELECT city, id, km, ROW_NUMBER() OVER (PARTITION BY city ORDER BY km DESC) AS r1 FROM rides) WHERE r1 <= 2) WHERE r2 <= 3;
