-- The answers to these queries agree with those of Apache Flink 2.1.0.
.read tables.sql
SET 'batch-rows' = '3';

-- Rides that were never paid in full.
SELECT r.id, r.fare, COALESCE(p.paid, 0) AS paid
FROM rides r LEFT JOIN (SELECT ride, SUM(amount) AS paid FROM payments GROUP BY ride) p ON r.id = p.ride
WHERE p.paid IS NULL OR p.paid < r.fare;

-- A right join whose condition also tests the preserved side.
SELECT d.name, COUNT(r.id) AS long_rides FROM rides r RIGHT JOIN drivers d ON r.driver = d.id AND r.km > 5 AND d.rating > 4.1 GROUP BY d.name;

-- A full join with USING merges the key.
SELECT ride, fare, amount FROM (SELECT id AS ride, fare FROM rides WHERE city = 'rome') a FULL JOIN (SELECT ride, amount FROM payments WHERE `method` = 'card') b USING (ride);

-- A natural join.
SELECT * FROM (SELECT id AS driver, name FROM drivers) NATURAL JOIN (SELECT driver, MAX(km) AS longest FROM rides GROUP BY driver);

-- Bands by a range join with inline values.
SELECT b.band, COUNT(*) AS n FROM rides r, (VALUES ('short', 0, 3), ('mid', 3, 10), ('long', 10, 100)) AS b (band, lo, hi)
WHERE r.km >= b.lo AND r.km < b.hi GROUP BY b.band;

-- A null-safe key.
SELECT a.id, b.n FROM rides a JOIN (SELECT city, COUNT(*) AS n FROM rides GROUP BY city) b ON a.city IS NOT DISTINCT FROM b.city WHERE a.id > 9;

-- A full interval join.
SELECT r.id, p.ride, p.amount FROM rides r FULL JOIN payments p ON r.id = p.ride AND p.ts BETWEEN r.ts AND r.ts + INTERVAL '3' MINUTE;

-- A right interval join with strict bounds.
SELECT r.id, p.ride FROM rides r RIGHT JOIN payments p ON r.id = p.ride AND r.ts > p.ts - INTERVAL '2' MINUTE AND r.ts < p.ts;

-- An interval self-join finds repeat rides.
SELECT a.rider, a.id AS earlier, b.id AS later, TIMESTAMPDIFF(SECOND, a.ts, b.ts) AS gap
FROM rides a JOIN rides b ON a.rider = b.rider AND a.id <> b.id AND b.ts BETWEEN a.ts AND a.ts + INTERVAL '5' MINUTE;

-- An interval join feeds a window.
CREATE VIEW paid AS SELECT r.city, p.amount, r.ts FROM rides r JOIN payments p ON r.id = p.ride AND p.ts BETWEEN r.ts AND r.ts + INTERVAL '10' MINUTE;
SELECT window_end, city, SUM(amount) AS revenue FROM TABLE(TUMBLE(TABLE paid, DESCRIPTOR(ts), INTERVAL '10' MINUTES)) GROUP BY window_start, window_end, city;

-- Two interval joins in a chain.
SELECT a.uid, r.id, p.`method` FROM app a
JOIN rides r ON a.uid = r.rider AND r.ts BETWEEN a.ts AND a.ts + INTERVAL '3' MINUTE
JOIN payments p ON p.ride = r.id AND p.ts BETWEEN r.ts AND r.ts + INTERVAL '10' MINUTE
WHERE a.screen = 'book';

-- A full window join.
SELECT COALESCE(r.window_start, p.window_start) AS w, r.id, p.ride
FROM (SELECT * FROM TABLE(TUMBLE(TABLE rides, DESCRIPTOR(ts), INTERVAL '5' MINUTE))) r
FULL JOIN (SELECT * FROM TABLE(TUMBLE(TABLE payments, DESCRIPTOR(ts), INTERVAL '5' MINUTE))) p
ON r.id = p.ride AND r.window_start = p.window_start AND r.window_end = p.window_end;

-- A window anti join.
SELECT id, window_end FROM (SELECT * FROM TABLE(TUMBLE(TABLE rides, DESCRIPTOR(ts), INTERVAL '10' MINUTE))) r
WHERE NOT EXISTS (SELECT * FROM (SELECT * FROM TABLE(TUMBLE(TABLE payments, DESCRIPTOR(ts), INTERVAL '10' MINUTE))) p
  WHERE p.ride = r.id AND p.window_start = r.window_start AND p.window_end = r.window_end);

-- A left temporal join with the screen that the rider last saw.
CREATE VIEW last_screen AS SELECT uid, screen, ts FROM (SELECT uid, screen, ts, ROW_NUMBER() OVER (PARTITION BY uid ORDER BY ts DESC) AS rn FROM app) WHERE rn = 1;
SELECT r.id, s.screen FROM rides r LEFT JOIN last_screen FOR SYSTEM_TIME AS OF r.ts AS s ON r.rider = s.uid;

-- A temporal join with a changelog.
CREATE TABLE versions (WATERMARK FOR since AS since - INTERVAL '2' HOUR) LIKE drivers;
SELECT r.id, d.fleet, d.rating FROM rides r LEFT JOIN versions FOR SYSTEM_TIME AS OF r.ts d ON r.driver = d.id;

-- A join of two windowed aggregates.
WITH v AS (SELECT window_start, window_end, COUNT(*) AS seen FROM TABLE(TUMBLE(TABLE app, DESCRIPTOR(ts), INTERVAL '5' MINUTE)) GROUP BY window_start, window_end),
r AS (SELECT window_start, window_end, COUNT(*) AS booked FROM TABLE(TUMBLE(TABLE rides, DESCRIPTOR(ts), INTERVAL '5' MINUTE)) GROUP BY window_start, window_end)
SELECT v.window_start, seen, booked, CAST(booked AS DOUBLE) / seen AS rate FROM v LEFT JOIN r ON v.window_start = r.window_start AND v.window_end = r.window_end;
