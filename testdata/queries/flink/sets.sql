-- The answers to these queries agree with those of Apache Flink 2.1.0.
.read tables.sql
SET 'batch-rows' = '3';

-- EXCEPT ALL counts copies.
SELECT uid FROM app EXCEPT ALL SELECT rider FROM rides;

-- INTERSECT ALL counts copies.
SELECT uid FROM app WHERE screen <> 'home' INTERSECT ALL SELECT rider FROM rides;

-- UNION widens types and merges NULLs.
SELECT driver AS n FROM rides UNION SELECT rating FROM drivers;

-- INTERSECT binds before UNION.
SELECT driver FROM rides WHERE city = 'lima' UNION SELECT id FROM drivers INTERSECT SELECT driver FROM rides WHERE city = 'rome';
