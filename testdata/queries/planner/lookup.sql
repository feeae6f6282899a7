-- A stream joined to a finite table only appends, whatever the kind of join.
CREATE TABLE visits (id INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('connector' = 'datagen');
CREATE VIEW people AS SELECT * FROM file('people.csv', columns => 'id INT, city STRING');
CREATE VIEW reloaded AS SELECT * FROM file('people.csv', columns => 'id INT, city STRING', refresh => '1m');
CREATE TABLE cities (city STRING, n BIGINT) WITH ('connector' = 'filesystem', 'path' = 'cities', 'format' = 'csv');
CREATE TABLE known (id INT) WITH ('connector' = 'filesystem', 'path' = 'known', 'format' = 'csv');
CREATE TABLE strangers (id INT) WITH ('connector' = 'filesystem', 'path' = 'strangers', 'format' = 'csv');
CREATE TABLE fresh (id INT, city STRING) WITH ('connector' = 'filesystem', 'path' = 'fresh', 'format' = 'csv');
.mock visits cities known strangers fresh

INSERT INTO cities WITH placed AS (SELECT city, ts FROM visits LEFT JOIN people USING (id))
SELECT city, COUNT(*) FROM TUMBLE(placed, ts, INTERVAL '1' MINUTE) GROUP BY window_end, city;
INSERT INTO known SELECT id FROM visits WHERE id IN (SELECT id FROM people);
INSERT INTO strangers SELECT id FROM visits WHERE id NOT IN (SELECT id FROM people);
INSERT INTO fresh SELECT id, city FROM visits JOIN reloaded USING (id);

INSERT INTO visits VALUES (1, TIMESTAMP '2026-01-01 00:00:01'), (3, TIMESTAMP '2026-01-01 00:00:02');
.tick
-- The table has been reloaded, and still has each row once.
INSERT INTO visits VALUES (2, TIMESTAMP '2026-01-01 00:01:00');
.tick 2m
