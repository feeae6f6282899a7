-- A reading each hour shows a local day of 23 hours in March, and one of 25 in October.
SET 'time-zone' = 'Europe/Berlin';
SET 'batch-rows' = '1';
CREATE TABLE spring (n INT, ts AS TO_TIMESTAMP_LTZ(1774652400 + 3600 * n, 0), WATERMARK FOR ts AS ts)
WITH ('connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '0', 'fields.n.end' = '70');
CREATE TABLE autumn (n INT, ts AS TO_TIMESTAMP_LTZ(1792792800 + 3600 * n, 0), WATERMARK FOR ts AS ts)
WITH ('connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '0', 'fields.n.end' = '72');

SELECT window_start, COUNT(*) AS hours FROM TUMBLE(spring, ts, INTERVAL '1' DAY) GROUP BY window_start;
SELECT window_start, COUNT(*) AS hours FROM TUMBLE(autumn, ts, INTERVAL '1' DAY) GROUP BY window_start;

-- The hour that is skipped has no window, and the hour that is repeated has one.
SELECT window_start, COUNT(*) AS hours FROM TUMBLE(spring, ts, INTERVAL '1' HOUR) WHERE n BETWEEN 25 AND 27 GROUP BY window_start;
SELECT window_start, COUNT(*) AS hours FROM TUMBLE(autumn, ts, INTERVAL '1' HOUR) WHERE n BETWEEN 25 AND 28 GROUP BY window_start;
