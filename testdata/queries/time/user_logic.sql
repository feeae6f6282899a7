CREATE FUNCTION celsius(f DOUBLE) AS (f - 32) * 5 / 9;
CREATE AGGREGATE ewma(x DOUBLE) STATE s DOUBLE AS COALESCE(0.5 * s + 0.5 * x, x);
CREATE TABLE readings (room STRING, f DOUBLE);
SELECT room, ewma(celsius(f)) AS smooth FROM readings GROUP BY room EMIT CHANGES;

-- The fold takes rows in their order, within a batch and across batches.
INSERT INTO readings VALUES ('a', 32), ('b', 212), ('a', 68);
.tick
INSERT INTO readings VALUES ('a', 86);
.tick

-- It keeps only its state, unless rows may be taken back.
EXPLAIN SELECT ewma(n) FROM generate();
EXPLAIN SELECT ewma(c) FROM (SELECT COUNT(*) AS c FROM generate() GROUP BY n % 10);
