-- Windows count from 1970, in both directions, plus their offset.
CREATE VIEW e AS SELECT * FROM (VALUES
  (TIMESTAMP '1969-12-31 23:50:00'), (TIMESTAMP '1969-12-31 23:59:59'), (TIMESTAMP '1970-01-01 00:00:00')) AS t (ts);
SELECT ts, window_start, window_end FROM TUMBLE(e, ts, INTERVAL '10' MINUTE) ORDER BY ts;
SELECT ts, window_start FROM TUMBLE(e, ts, INTERVAL '10' MINUTE, INTERVAL '-3' MINUTE) ORDER BY ts;
SELECT ts, window_start FROM TUMBLE(e, ts, INTERVAL '10' MINUTE, INTERVAL '27' MINUTE) ORDER BY ts;
SELECT window_start, COUNT(*) AS n FROM HOP(e, ts, INTERVAL '10' MINUTE, INTERVAL '20' MINUTE, INTERVAL '1' MINUTE) GROUP BY window_start;
SELECT window_start, window_end, COUNT(*) AS n
FROM CUMULATE(e, ts, INTERVAL '5' MINUTE, INTERVAL '15' MINUTE, INTERVAL '-2' MINUTE) GROUP BY window_start, window_end;
SELECT window_start, window_end, COUNT(*) AS n FROM SESSION(e, ts, INTERVAL '1' MINUTE) GROUP BY window_start, window_end;

-- 1 January 1970 was a Thursday, so weeks that start on Monday have an offset of four days.
SELECT window_start FROM TUMBLE((SELECT TIMESTAMP '2026-01-01 12:00:00' AS ts), ts, INTERVAL '7' DAY, INTERVAL '4' DAY);
