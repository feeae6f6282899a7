-- A filter on NOW() stays true as time passes, in whatever form it is written.
CREATE TABLE beats (host STRING, ts TIMESTAMP(3)) WITH ('connector' = 'datagen');
CREATE TABLE recent (host STRING) WITH ('connector' = 'print');
CREATE TABLE silent (host STRING) WITH ('connector' = 'print');
CREATE TABLE also_silent (host STRING) WITH ('connector' = 'print');
CREATE TABLE today (host STRING) WITH ('connector' = 'print');
.mock beats recent silent also_silent today
INSERT INTO recent SELECT host FROM beats WHERE ts BETWEEN NOW() - INTERVAL '1' MINUTE AND NOW();
INSERT INTO silent SELECT host FROM beats GROUP BY host HAVING MAX(ts) < NOW() - INTERVAL '1' MINUTE;
INSERT INTO also_silent SELECT host FROM beats GROUP BY host HAVING TIMESTAMPDIFF(SECOND, MAX(ts), NOW()) > 60;
INSERT INTO today SELECT host FROM beats WHERE CAST(ts AS DATE) = CURRENT_DATE;

INSERT INTO beats VALUES ('a', TIMESTAMP '2026-01-01 00:00:00'), ('b', TIMESTAMP '2026-01-01 00:01:00');
.tick 30s
.tick 30s
.tick 1s
.tick 24h
