-- With a watermark both levels close. With none both update at once, and take a row of any age.
SET 'emit' = 'changes';
CREATE TABLE marked (ts TIMESTAMP(3), WATERMARK FOR ts AS ts);
CREATE TABLE unmarked (ts TIMESTAMP(3));

WITH minutes AS (SELECT window_time AS t, COUNT(*) AS n FROM TUMBLE(marked, ts, INTERVAL '1' MINUTE) GROUP BY window_time)
SELECT window_start, MAX(n) AS peak FROM TUMBLE(minutes, t, INTERVAL '1' HOUR) GROUP BY window_start EMIT CHANGES;
WITH minutes AS (SELECT window_time AS t, COUNT(*) AS n FROM TUMBLE(unmarked, ts, INTERVAL '1' MINUTE) GROUP BY window_time)
SELECT window_start, MAX(n) AS peak FROM TUMBLE(minutes, t, INTERVAL '1' HOUR) GROUP BY window_start EMIT CHANGES;

INSERT INTO marked VALUES ('2026-01-01 00:00:01'), ('2026-01-01 00:59:01'), ('2026-01-01 00:59:02');
INSERT INTO unmarked VALUES ('2026-01-01 00:00:01'), ('2026-01-01 00:59:01'), ('2026-01-01 00:59:02');
.tick
INSERT INTO marked VALUES ('2026-01-01 01:00:00');
INSERT INTO unmarked VALUES ('2026-01-01 01:00:00');
.tick
INSERT INTO unmarked VALUES ('2026-01-01 00:00:02'), ('2026-01-01 00:00:03');
.tick
