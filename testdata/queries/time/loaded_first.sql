-- A finite table is loaded before the stream that it is joined to, so no row is padded and then taken back.
SET 'batch-rows' = '1';
CREATE TABLE codes (n INT) WITH ('connector' = 'datagen');
.mock codes
CREATE TABLE known (ts TIMESTAMP(0), n INT) WITH ('connector' = 'filesystem', 'path' = 'data/shards/a.csv', 'format' = 'csv');
SELECT c.n, k.ts FROM codes c LEFT JOIN known k ON k.n = c.n AND k.ts > TIMESTAMP '2026-01-01 00:05:00';
INSERT INTO codes VALUES (1), (2);
.tick
.tick
.tick
.tick
.tick
