-- Each query follows rows that change and go, and goes on after a restart.
CREATE TABLE posts (id INT PRIMARY KEY, tags ARRAY<STRING>, doc STRING);
SELECT unnest(tags) AS tag, count(*) AS n FROM posts GROUP BY tag EMIT CHANGES;
SELECT doc->>'by' AS author, sum(len(list_filter(tags, t -> t <> doc->>'by'))) AS others FROM posts GROUP BY 1 EMIT CHANGES;
SELECT unnest([min(id), max(id)]) AS bound FROM posts EMIT CHANGES;

INSERT INTO posts VALUES (1, ['a', 'b'], '{"by": "a"}'), (2, ['b'], '{"by": "c"}');
.tick
.restart
INSERT INTO posts VALUES (1, ['c'], '{"by": "c"}'), (3, NULL, NULL);
DELETE FROM posts WHERE id = 2;
.tick
