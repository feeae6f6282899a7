-- The answers to these queries agree with those of Apache Flink 2.1.0.
.read tables.sql
SET 'batch-rows' = '3';

-- Aggregates follow updates and deletes.
SELECT fleet, COUNT(*) AS n, MAX(rating) AS best, MIN(name) AS first_name, COUNT(DISTINCT rating) AS ratings FROM drivers GROUP BY fleet;

-- A histogram of counts.
SELECT n, COUNT(*) AS fleets FROM (SELECT fleet, COUNT(*) AS n FROM drivers GROUP BY fleet) GROUP BY n;

-- Revenue moves with a driver to another fleet.
SELECT d.fleet, r.city, SUM(r.fare) AS fares FROM rides r JOIN drivers d ON r.driver = d.id GROUP BY CUBE (d.fleet, r.city);

-- A self-join of a changelog.
SELECT a.name AS better, b.name AS worse FROM drivers a JOIN drivers b ON a.fleet = b.fleet AND a.rating > b.rating;

-- A pivot with FILTER.
SELECT rider, COUNT(*) FILTER (WHERE d.fleet = 'north') AS north, SUM(CASE d.fleet WHEN 'south' THEN 1 ELSE 0 END) AS south FROM rides r LEFT JOIN drivers d ON d.id = r.driver GROUP BY rider;

-- Latest values through an upsert view.
SELECT city, SUM(fare) AS fares FROM (SELECT rider, LAST_VALUE(city) AS city, LAST_VALUE(fare) AS fare FROM rides GROUP BY rider) GROUP BY city;

-- A window over a changelog.
CREATE TABLE timed (WATERMARK FOR since AS since - INTERVAL '2' HOUR) LIKE drivers;
SELECT window_start, COUNT(*) AS n FROM TABLE(TUMBLE(TABLE timed, DESCRIPTOR(since), INTERVAL '10' MINUTE)) GROUP BY window_start, window_end;
