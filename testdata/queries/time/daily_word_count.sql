-- The totals update as lines come and start again each day. A day's state goes when the day ends.
SET 'early-results' = 'true';
SET 'emit' = 'changes';
CREATE TABLE lines (line STRING, ts AS PROCTIME());
CREATE VIEW totals AS
SELECT window_start AS day, word, COUNT(*) AS n
FROM TUMBLE(lines, ts, INTERVAL '1' DAY), UNNEST(SPLIT(line, ' ')) AS word GROUP BY window_start, word;
EXPLAIN SELECT * FROM totals EMIT CHANGES;
SELECT * FROM totals EMIT CHANGES;

INSERT INTO lines VALUES ('to be or not to be');
.tick 1h
INSERT INTO lines VALUES ('to do');
.tick 22h
INSERT INTO lines VALUES ('to be');
.tick 1h
