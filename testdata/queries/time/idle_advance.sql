-- Event time goes on from the last row at the pace of the clock, so the window ends 30 seconds after it.
SET 'idle-advance' = 'true';
CREATE TABLE e (ts TIMESTAMP(0), WATERMARK FOR ts AS ts);
SELECT window_end, COUNT(*) AS n FROM TUMBLE(e, ts, INTERVAL '1' MINUTE) GROUP BY window_end EMIT CHANGES;

INSERT INTO e VALUES (TIMESTAMP '2020-06-01 12:00:30');
.tick 1s
.tick 29s
.tick 1s
