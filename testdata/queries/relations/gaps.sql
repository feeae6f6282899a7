SET 'batch-rows' = 1;
SELECT b, time_bucket_gapfill(INTERVAL '2' MINUTE, ts) AS bucket, count(*) AS n, sum(v) AS total FROM 'events.csv' GROUP BY ALL ORDER BY ALL;

-- With bounds, and with the last value carried forward.
SELECT time_bucket_gapfill(INTERVAL '2' MINUTE, ts, '2026-03-01 07:59:00', '2026-03-01 08:08:00') AS bucket,
  last_value(sum(v)) OVER (ORDER BY bucket) AS carried
FROM 'events.csv' GROUP BY bucket ORDER BY bucket;

SELECT time_bucket_gapfill(INTERVAL '1' MONTH, d) AS month, count(*) AS n
FROM (VALUES (DATE '2026-01-31'), (DATE '2026-04-02'), (NULL)) t (d) GROUP BY 1 ORDER BY 1;

-- A day of 23 hours has one bucket, like any other.
SET 'time-zone' = 'Europe/Paris';
SELECT time_bucket_gapfill(INTERVAL '1' DAY, t::TIMESTAMP_LTZ(0)) AS day, count(*) AS n
FROM (VALUES ('2026-03-28 12:00:00'), ('2026-03-31 00:30:00')) v (t) GROUP BY 1 ORDER BY 1;
