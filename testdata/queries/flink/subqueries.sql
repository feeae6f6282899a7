-- The answers to these queries agree with those of Apache Flink 2.1.0.
.read tables.sql
SET 'batch-rows' = '3';

-- Above the rider's own average.
SELECT id FROM rides r WHERE km > (SELECT AVG(km) FROM rides o WHERE o.rider = r.rider);

-- A correlated count is zero where nothing matches.
SELECT name, (SELECT COUNT(*) FROM rides WHERE driver = d.id) AS n FROM drivers d;

-- IN with two columns.
SELECT id FROM rides WHERE (rider, fare) IN (SELECT rider, MAX(fare) FROM rides GROUP BY rider);

-- EXISTS under OR.
SELECT id FROM rides r WHERE city = 'lima' OR EXISTS (SELECT 1 FROM payments p WHERE p.ride = r.id AND p.`method` = 'wallet');

-- A share of the total in HAVING.
SELECT city, SUM(fare) AS fares FROM rides GROUP BY city HAVING SUM(fare) > (SELECT SUM(fare) * 0.2 FROM rides);

-- IN as a value.
SELECT name, CASE WHEN id IN (SELECT driver FROM rides WHERE city = 'oslo') THEN 'yes' ELSE 'no' END AS in_oslo FROM drivers;

-- ALL.
SELECT id FROM rides WHERE km > ALL (SELECT km FROM rides WHERE city = 'oslo');

-- NOT IN, correlated.
SELECT id FROM rides r WHERE driver NOT IN (SELECT driver FROM rides o WHERE o.city = r.city AND o.id < r.id);

-- A quotient only for the keys that are asked for.
SELECT id, (SELECT SUM(fare) / SUM(km) FROM rides o WHERE o.driver = d.id) AS per_km FROM drivers d;

-- Relational division.
SELECT DISTINCT rider FROM rides a WHERE NOT EXISTS (
  SELECT 1 FROM drivers d WHERE d.fleet = 'north' AND d.id NOT IN (SELECT driver FROM rides WHERE city = 'oslo' AND driver IS NOT NULL));

-- A lateral aggregate.
SELECT d.name, s.n, s.km FROM drivers d LEFT JOIN LATERAL (SELECT COUNT(*) AS n, MAX(km) AS km FROM rides WHERE driver = d.id GROUP BY driver) s ON TRUE;
