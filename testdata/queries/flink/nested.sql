-- The answers to these queries agree with those of Apache Flink 2.1.0.
.read tables.sql
SET 'batch-rows' = '3';

-- UNNEST spreads an array of rows.
SELECT place, SUM(`wait`) AS waited, COUNT(*) AS n FROM rides CROSS JOIN UNNEST(stops) AS s (place, `wait`) GROUP BY place;

-- UNNEST of a map.
SELECT k, SUM(v) AS total FROM rides, UNNEST(extras) AS e (k, v) GROUP BY k;

-- A left join keeps empty arrays.
SELECT id, s.place FROM rides LEFT JOIN UNNEST(stops) AS s (place, w) ON TRUE WHERE id < 6;

-- WITH ORDINALITY.
SELECT id, part, i FROM (SELECT id, ARRAY[rider, car.make] AS parts FROM rides WHERE id < 3) CROSS JOIN UNNEST(parts) WITH ORDINALITY AS t (part, i);

-- Paths into rows, arrays and maps.
SELECT id, rides.car.make, stops[1].place AS first_stop, CARDINALITY(stops) AS n, extras['tip'] AS tip, car IS NULL AS no_car FROM rides WHERE id < 7;

-- A row's star.
SELECT r.id, r.car.* FROM rides r WHERE id IN (1, 6);

-- Collected values.
SELECT rider, ARRAY_JOIN(ARRAY_SORT(ARRAY_AGG(DISTINCT city)), '+') AS cities FROM rides WHERE city IS NOT NULL GROUP BY rider;

-- JSON in a string.
SELECT uid, JSON_VALUE(props, '$.os' DEFAULT 'unknown' ON EMPTY DEFAULT 'bad' ON ERROR) AS os, JSON_VALUE(props, '$.hits' RETURNING INT) AS hits, JSON_QUERY(props, '$.ab') AS ab, props IS JSON AS ok FROM app WHERE ts < TIMESTAMP '2026-05-04 09:05:00';

-- JSON built from columns.
SELECT JSON_OBJECT('id' VALUE id, 'car' VALUE car, 'tags' VALUE JSON_ARRAY(rider, city)) AS doc FROM rides WHERE id IN (2, 4, 11);

-- JSON_OBJECTAGG.
SELECT fleet, JSON_OBJECTAGG(KEY name VALUE id) AS ids FROM drivers GROUP BY fleet;

-- Parts of a URL.
SELECT PARSE_URL(url, 'HOST') AS host, SPLIT_INDEX(PARSE_URL(url, 'PATH'), '/', 1) AS section, STR_TO_MAP(PARSE_URL(url, 'QUERY'), '&', '=')['ref'] AS `ref`, COUNT(*) AS n FROM app
GROUP BY PARSE_URL(url, 'HOST'), SPLIT_INDEX(PARSE_URL(url, 'PATH'), '/', 1), STR_TO_MAP(PARSE_URL(url, 'QUERY'), '&', '=')['ref'];

-- Words of a path.
SELECT part, COUNT(*) AS n FROM app, UNNEST(SPLIT(PARSE_URL(url, 'PATH'), '/')) AS t (part) WHERE part <> '' GROUP BY part;

-- A row cast and read back.
SELECT t.r.who, t.r.cost FROM (SELECT CAST(ROW(rider, fare) AS ROW<who STRING, cost DOUBLE>) AS r FROM rides WHERE id < 5) t;

-- Grouped by a row.
SELECT t.car.make, t.car.seats, n FROM (SELECT car, COUNT(*) AS n FROM rides GROUP BY car) t;

-- A JSON array unnested.
SELECT uid, x FROM app, UNNEST(JSON_QUERY(props, '$.ab' RETURNING ARRAY<STRING>)) AS t (x);
