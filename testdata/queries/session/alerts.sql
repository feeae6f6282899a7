-- An alert fires once for each key that has stayed for its time, and resolves when the row goes.
CREATE TABLE hits (path STRING, status INT, ts TIMESTAMP_LTZ);
CREATE ALERT errors FOR INTERVAL '2' MINUTE WITH ('url' = 'https://hooks.example.com/key', 'text' = '{path} fails {share} of requests') AS
SELECT path, avg(IF(status >= 500, 1, 0)) AS share FROM hits WHERE ts > NOW() - INTERVAL '5' MINUTE GROUP BY path HAVING share > 0.05;
SHOW ALERTS;
INSERT INTO hits VALUES ('/pay', 500, NOW()), ('/pay', 200, NOW()), ('/home', 200, NOW()), ('/blip', 500, NOW() - INTERVAL '3' MINUTE);
.tick 1m
SHOW ALERTS;
-- /blip goes while it is pending, and /pay keeps its time across the restart.
.restart
.tick 1m
SELECT 'two minutes' AS at;
.tick 1m
-- Neither another value nor a restart posts anything.
INSERT INTO hits VALUES ('/pay', 200, NOW()), ('/pay', 200, NOW());
.tick 1m
.restart
.tick
SHOW ALERTS;
-- Nor does another threshold, time or text.
CREATE OR REPLACE ALERT errors FOR INTERVAL '1' HOUR WITH ('text' = '{PATH} is {{down}}', 'resolved-text' = '{path} is up') AS
SELECT avg(IF(status >= 500, 1, 0)) AS share, path FROM hits WHERE ts > NOW() - INTERVAL '5' MINUTE GROUP BY path HAVING share > 0.1;
.tick
SHOW ALERTS;
.tick 1m
SHOW ALERTS;
STOP JOB errors;
SHOW ALERTS;
DROP ALERT errors;
SHOW ALERTS;

-- A result of at most one row is one alert. It may fire for want of rows.
CREATE ALERT silence AS SELECT count(*) AS n FROM hits WHERE ts > NOW() - INTERVAL '1' MINUTE HAVING n = 0;
.tick
INSERT INTO hits VALUES ('<!channel> & {n}', 500, NOW());
.tick
DROP ALERT silence;

-- A materialized view keeps its key. Values are escaped for Slack, and the template's own text is not.
CREATE MATERIALIZED VIEW recent AS SELECT path, count(*) * 3e-4 AS n FROM hits WHERE ts > NOW() - INTERVAL '1' MINUTE GROUP BY path;
CREATE ALERT busy WITH ('url' = 'https://hooks.example.com/key', 'text' = '<!here> {path}: {n}') AS SELECT * FROM recent WHERE n > 0;
.tick
SHOW CREATE ALERT busy;
.tick 2m
DROP ALERT busy;

-- Rows that never go fire once, and never resolve.
CREATE TABLE crashes (host STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts);
CREATE ALERT crashed FOR INTERVAL '1' SECOND AS SELECT DISTINCT host FROM crashes;
INSERT INTO crashes VALUES ('a', TIMESTAMP '2026-01-01 00:00:00'), ('a', TIMESTAMP '2026-01-01 00:00:01');
.tick
.restart
.tick 1s
.restart
.tick 1s
DROP ALERT crashed;
CREATE ALERT total AS SELECT host, count(*) AS n FROM crashes GROUP BY host HAVING n > 9;
CREATE ALERT once AS SELECT count(*) AS n FROM generate_series(1, 3);
SHOW ALERTS;

CREATE ALERT total AS SELECT 1 AS n;
CREATE ALERT keyless AS SELECT * FROM hits WHERE status = 500;
CREATE ALERT keyless AS SELECT count(*) AS n FROM hits GROUP BY path;
CREATE ALERT ends FOR INTERVAL '1' MINUTE AS SELECT count(*) AS n FROM generate_series(1, 3);
CREATE ALERT typo WITH ('text' = '{paht}') AS SELECT DISTINCT path FROM hits;
CREATE ALERT typo WITH ('text' = '{path') AS SELECT DISTINCT path FROM hits;
CREATE ALERT typo WITH ('txet' = '{path}') AS SELECT DISTINCT path FROM hits;
CREATE ALERT typo WITH ('url' = 'hooks.example.com/key') AS SELECT DISTINCT path FROM hits;
CREATE ALERT flood AS SELECT DISTINCT generate_series FROM generate_series(1, 10001);
DROP ALERT totl;
DROP ALERT IF EXISTS totl;
