CREATE VIEW counts AS SELECT window_start, COUNT(*) AS n
FROM TUMBLE(file('data/disorder.csv', columns => 'id STRING, ts TIMESTAMP(3)', event_time => 'ts', delay => '10s'), ts, INTERVAL '1' MINUTE) GROUP BY window_start;

-- Only an earlier batch makes a row late.
SELECT * FROM counts;

-- Over finite input a late row is an error, unless it may be skipped.
SET 'batch-rows' = '1';
SELECT * FROM counts;
SET 'on-late' = 'skip';
SELECT * FROM counts;
RESET 'on-late';

-- The delay that the report asks for is enough.
SELECT window_start, COUNT(*) AS n
FROM TUMBLE(file('data/disorder.csv', columns => 'id STRING, ts TIMESTAMP(3)', event_time => 'ts', delay => '30.001s'), ts, INTERVAL '1' MINUTE) GROUP BY window_start;

-- With no watermark no row is late.
SELECT window_start, COUNT(*) AS n FROM TUMBLE(file('data/disorder.csv', columns => 'id STRING, ts TIMESTAMP(3)'), ts, INTERVAL '1' MINUTE) GROUP BY window_start;

-- Nor is one for the earliest rows of finite input, which wait for its end.
SELECT id, ts FROM file('data/disorder.csv', columns => 'id STRING, ts TIMESTAMP(3)', event_time => 'ts') QUALIFY ROW_NUMBER() OVER (PARTITION BY id ORDER BY ts) = 1;
SELECT id, ts FROM file('data/disorder.csv', columns => 'id STRING, ts TIMESTAMP(3)', event_time => 'ts') ORDER BY ts LIMIT 2;
