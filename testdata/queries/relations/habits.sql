-- DuckDB gives the same rows.
CREATE TEMP VIEW e AS FROM 'events.csv';

-- ASOF JOIN
SELECT a.id, b.id AS at_or_before FROM e a ASOF JOIN e b ON a.k = b.k AND a.ts >= b.ts;
SELECT a.id, b.id AS before FROM e a ASOF LEFT JOIN e b ON a.ts > b.ts;
SELECT a.id, b.id AS next FROM e a ASOF LEFT JOIN e b ON a.k IS NOT DISTINCT FROM b.k AND a.ts < b.ts;
SELECT a.id, b.v FROM e a ASOF LEFT JOIN e b ON b.v >= a.id * 7.5 AND b.id <> 2;
FROM (VALUES (1, 1), (1, NULL), (NULL, 3)) a (k, t) ASOF LEFT JOIN (VALUES (1, 0, 'x'), (NULL, 0, 'z')) b (k, t, v) USING (k, t);

-- DISTINCT ON, BY NAME, FROM first
SELECT DISTINCT ON (k) k, id FROM e ORDER BY v DESC;
SELECT DISTINCT ON (1) b, count(*) AS n FROM e GROUP BY b, k ORDER BY b, n DESC;
SELECT DISTINCT ON (v > 9) id FROM e;
SELECT 1 AS a, 2 AS B UNION BY NAME SELECT 3 AS b, 'x' AS c UNION BY NAME SELECT 2 AS b, 1 AS a;
FROM e SELECT k, count(*) AS n WHERE v > 5 GROUP BY k;
FROM e SELECT id UNION FROM 'other.csv' SELECT id;

-- PIVOT and UNPIVOT
PIVOT e ON k USING sum(v) GROUP BY b;
PIVOT e ON k, b USING sum(v) AS s, max(f) GROUP BY id ORDER BY id LIMIT 2;
PIVOT (SELECT k, b FROM e) ON k IN ('a' AS x, NULL);
WITH years AS (SELECT k, v, year(ts) AS y FROM e) PIVOT years ON y USING round(avg(v), 1);
FROM (SELECT k, b, v FROM e) PIVOT (sum(v) FOR (k, b) IN (('a', TRUE), ('b', FALSE) AS z));
FROM e PIVOT (count(*) FOR k IN (a, c) GROUP BY b) AS p;
UNPIVOT (SELECT id, v, f FROM e WHERE id < 3) ON COLUMNS(* EXCLUDE (id)) INTO NAME n VALUE x;
FROM (SELECT id, v, f FROM e WHERE id = 2) UNPIVOT INCLUDE NULLS (x FOR n IN (v, f AS 'ff'));

-- SUMMARIZE and DESCRIBE
SELECT column_name, min, max, approx_unique, count, null_percentage FROM (SUMMARIZE SELECT id, k, v FROM e);
SELECT avg, std FROM (SUMMARIZE 'events.csv') WHERE column_name = 'f';
SELECT column_name FROM (DESCRIBE 'other.csv');

-- Series
FROM generate_series(5, 1, -2), range(2);
FROM range(DATE '2026-01-31', DATE '2026-05-01', INTERVAL 1 MONTH);
FROM generate_series(TIMESTAMP '2026-01-01 00:00:00', TIMESTAMP '2026-01-01 01:00:00', INTERVAL 30 MINUTE) AS g (t);
SELECT range(1, 3) AS a, generate_series(1, NULL) AS b, generate_series(2) AS c, range(1, 3, -1) AS d;
FROM range(3) a (i) LEFT JOIN LATERAL generate_series(1, i) g (j) ON TRUE;
SELECT count(*) AS n, sum(range) AS total FROM range(5, 100000, 3);
SELECT count(*) AS n, max(j) AS last FROM range(3) a (i), range(i * 5000) b (j);
SELECT count(*) AS n FROM generate_series((SELECT min(ts) FROM e), (SELECT max(ts) FROM e) + INTERVAL 1 MINUTE, INTERVAL 1 MINUTE);
FROM range(100000000000) LIMIT 2;
FROM generate_series(9223372036854775806, 9223372036854775807);

-- Files
SELECT id, k, z, filename FROM read_csv(['events.csv', 'other.csv'], union_by_name = TRUE, filename = TRUE);
FROM read_csv('bare.csv', delim = ';', header = 0, names = ['a', 'b'], nullstr = 'NA');
FROM read_csv('bare.csv', sep = ';', header = FALSE, columns = {'a': 'DOUBLE', 'b': 'VARCHAR'});
SELECT max(v) AS last FROM read_csv_auto('events.csv', all_varchar = TRUE);
FROM read_ndjson('pairs.json', format = 'newline_delimited');

-- Samples
SELECT count(*) AS n FROM (FROM e WHERE id > 0 USING SAMPLE 3);
SELECT count(*) AS n FROM e, range(2) USING SAMPLE reservoir(5 ROWS) REPEATABLE (7);
SELECT count(x.id) AS n FROM e x TABLESAMPLE 100 PERCENT (bernoulli);
SELECT count(*) BETWEEN 800 AND 1200 AS near FROM range(10000) USING SAMPLE 10% (bernoulli, 3);

-- Statements
WITH x AS MATERIALIZED (SELECT 1 AS a), y AS NOT MATERIALIZED (FROM x) FROM y LIMIT NULL;
CREATE TABLE t (id INT PRIMARY KEY, name TEXT, n INT);
INSERT INTO t BY NAME SELECT 'ann' AS name, 1 AS id;
INSERT OR REPLACE INTO t VALUES (1, 'bob', 2), (2, 'cy', 3);
FROM t;
TRUNCATE t;
SELECT count(*) AS n FROM t;
CREATE MACRO twice(x) AS x + x;
SELECT twice(2) AS a, twice(1.5) AS b;
SET threads TO 2;
SET TIME ZONE 'Asia/Tokyo';
SELECT hour(to_timestamp(0)) AS h;
