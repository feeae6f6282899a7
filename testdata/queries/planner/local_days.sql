-- Windows over instants follow the wall clock, here across the night when it goes back.
SET 'time-zone' = 'Europe/Berlin';
CREATE TABLE events (seconds BIGINT, ts AS TO_TIMESTAMP_LTZ(seconds, 0), WATERMARK FOR ts AS ts) WITH ('connector' = 'datagen');
.mock events
WITH hours AS (SELECT window_time AS t, COUNT(*) AS n FROM TUMBLE(events, ts, INTERVAL '1' HOUR) GROUP BY window_time)
SELECT window_start, SUM(n) AS n, MAX(n) AS peak FROM TUMBLE(hours, t, INTERVAL '1' DAY) GROUP BY window_start;

-- 00:00, 02:30 and 02:50 summer time on 25 October 2026.
INSERT INTO events VALUES (1792879200), (1792888200), (1792889400);
.tick
-- 02:10 and 23:59 winter time.
INSERT INTO events VALUES (1792890600), (1792969140);
.tick
-- Midnight.
INSERT INTO events VALUES (1792969200);
.tick
