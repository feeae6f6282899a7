-- Each file has its own watermark, so one that runs ahead makes no row of another late.
SET 'batch-rows' = '1';
SELECT window_start, SUM(n) AS n
FROM TUMBLE(file('data/shards', columns => 'ts TIMESTAMP(3), n INT', event_time => 'ts'), ts, INTERVAL '1' MINUTE) GROUP BY window_start;

-- The file that is furthest behind is read next.
SELECT ts, n, CURRENT_WATERMARK(ts) AS mark FROM file('data/shards', columns => 'ts TIMESTAMP(3), n INT', event_time => 'ts');

-- A time that is not a column is known as event_time, or by its expression.
CREATE VIEW shifted AS SELECT n, event_time FROM file('data/shards', columns => 'ts TIMESTAMP(3), n INT', event_time => 'ts + INTERVAL ''1'' HOUR', delay => '5s');
EXPLAIN SELECT window_end, SUM(n) FROM TUMBLE(shifted, event_time, INTERVAL '1' HOUR) GROUP BY window_end;
