CREATE TABLE e (k STRING, v INT) WITH ('connector' = 'datagen');
.mock e

-- A result that only grows prints its new rows, and one that updates prints whole, or as changes if it is no table.
SELECT k, v FROM e;
SELECT k, SUM(v) AS total FROM e GROUP BY k;
SET 'format' = 'jsonl';
SELECT k, SUM(v) AS total FROM e GROUP BY k;
RESET 'format';
-- LIMIT ends a query once it is met.
SELECT v AS first_three FROM e LIMIT 3;

INSERT INTO e VALUES ('b', 1), ('a', 2);
.tick
INSERT INTO e VALUES ('b', 3), ('b', 4);
.tick
INSERT INTO e VALUES ('c', 5);
.tick

SET 'format' = 'csv';
SELECT CAST(NULL AS STRING) AS nothing, '' AS empty_text;
SET 'format' = 'jsonl';
SELECT 9007199254740993 AS big, 0.10 AS exact, TIMESTAMP '2026-03-01 08:00:00.000' AS ts, ARRAY[TRUE, NULL] AS list, MAP['a', 1] AS map;
