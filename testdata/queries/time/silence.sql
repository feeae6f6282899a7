-- An alert comes without input, and goes with it.
SET 'emit' = 'changes';
CREATE TABLE beats (host STRING, ts TIMESTAMP(0));
SELECT host FROM beats GROUP BY host HAVING MAX(ts) < NOW() - INTERVAL '5' MINUTE EMIT CHANGES;
-- A removal carries the time at which its row was added.
SELECT host, COUNT(*) AS n, NOW() AS seen FROM beats GROUP BY host EMIT CHANGES;

INSERT INTO beats VALUES ('db', TIMESTAMP '2026-01-01 00:00:00');
.tick 5m
.tick 1s
INSERT INTO beats VALUES ('db', TIMESTAMP '2026-01-01 00:05:01');
.tick 1s
