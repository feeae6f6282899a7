-- DuckDB gives the same values.
CREATE TEMP VIEW app AS FROM 'app.jsonl';
.mode csv

SELECT id, unnest(tags) AS tag FROM app ORDER BY id, tag;
SELECT unnest([1,2,3]), unnest(['a']), upper(unnest(['x','y']));
SELECT id, unnest(items, recursive := true) FROM app ORDER BY ALL;
SELECT unnest(items).sku, unnest(items) FROM app;
SELECT unnest(req) FROM app;
SELECT unnest(req, recursive := true) FROM app;
SELECT unnest([[1,2],[3]], recursive := true);
SELECT unnest(array_agg(id)) + count(*) AS x FROM app ORDER BY x DESC;
SELECT status > 300, unnest([min(id), max(id)]) FROM app GROUP BY ALL ORDER BY ALL;
SELECT unnest([row_number() over (order by id), 0]) AS x FROM app ORDER BY x LIMIT 4;
SELECT unnest((SELECT [max(id), 9] FROM app));
SELECT id, (SELECT count(*) FROM (SELECT unnest(tags))) FROM app ORDER BY id;
SELECT unnest(doc->>'$.l[*]') FROM app;
SELECT unnest(generate_series(1,3));
SELECT * EXCLUDE (b) REPLACE (a * 2 AS a) RENAME (c AS d) FROM (VALUES (1,2,3),) t(a,b,c,) WHERE a = 1 ORDER BY d;
SELECT t.* REPLACE upper(b) AS b, FROM (VALUES (1,'x',)) t(a,b);
SELECT status, count(*), FROM app WHERE id IN (1,2,) GROUP BY status, ORDER BY 1;
SELECT COLUMNS('^(id|status)$') FROM app ORDER BY id;
SELECT max(COLUMNS('^(id|status)$')) - min(COLUMNS('^(id|status)$')) FROM app;
SELECT count(COLUMNS(*)) FROM app;
SELECT DISTINCT unnest([1,1,2]) ORDER BY 1;
SELECT x FROM (SELECT id, unnest(tags) x FROM app) WHERE x = 'b' AND id = 1;
SELECT i.n FROM (SELECT unnest(items) i FROM app) WHERE i.sku = 'y';
SELECT id, unnest(tags) FROM (SELECT * FROM app ORDER BY id DESC);

-- As in PostgreSQL, elements can be grouped by.
SELECT unnest(tags) AS tag, count(*) FROM app GROUP BY 1 HAVING tag > '' ORDER BY 1;
SELECT unnest(tags) AS tag, count(*) FROM app GROUP BY ALL ORDER BY 1;
SELECT upper(unnest(tags)) AS tag, count(*) FROM app GROUP BY ROLLUP(tag) ORDER BY 1;
