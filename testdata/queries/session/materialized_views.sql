CREATE TABLE votes (name STRING);
CREATE MATERIALIZED VIEW tally (name, n) AS SELECT name, count(*) FROM votes GROUP BY name;
CREATE MATERIALIZED VIEW most AS SELECT max(n) AS n FROM tally;

-- A SELECT sees the statements before it, through both views, and ends.
INSERT INTO votes VALUES ('ann'), ('bob'), ('ann');
SELECT * FROM most;

-- With EMIT CHANGES it goes on.
SELECT * FROM tally EMIT CHANGES;
.tick
DELETE FROM votes WHERE name = 'ann';
.tick 1s
.tick
STOP JOB 3;
DROP MATERIALIZED VIEW most;
SHOW JOBS;
STOP JOB 9;
