SET 'emit' = 'changes';
CREATE TABLE e (v INT, ts TIMESTAMP(0), WATERMARK FOR ts AS ts);
CREATE VIEW sums AS SELECT window_end, SUM(v) AS total FROM TUMBLE(e, ts, INTERVAL '1' MINUTE) GROUP BY window_end;

-- The first job emits a window once. The second also updates it while it is open, and closes it just the same.
SELECT * FROM sums EMIT CHANGES;
SET 'early-results' = 'true';
SELECT * FROM sums EMIT CHANGES;

INSERT INTO e VALUES (1, TIMESTAMP '2026-01-01 00:00:10');
.tick
INSERT INTO e VALUES (2, TIMESTAMP '2026-01-01 00:00:59');
.tick
INSERT INTO e VALUES (4, TIMESTAMP '2026-01-01 00:01:00');
.tick
INSERT INTO e VALUES (8, TIMESTAMP '2026-01-01 00:00:30');
.tick
