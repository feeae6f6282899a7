-- A LIMIT that is met is the end of input for the steps above it, so their windows close and the query ends.
CREATE TABLE t (k INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts);
CREATE TABLE names (k INT, name STRING) WITH ('connector' = 'datagen', 'number-of-rows' = '0');
CREATE VIEW two AS SELECT * FROM t LIMIT 2;
SELECT window_start, count(*) AS n FROM TUMBLE(two, ts, INTERVAL '1' DAY) GROUP BY window_start EMIT CHANGES;
SELECT k, name FROM two FULL JOIN names USING (k) EMIT CHANGES;
SELECT count(*) AS n FROM t LIMIT 0 EMIT CHANGES;

-- A statement set ends when each output has met its limit or read its finite input.
CREATE TABLE p (n BIGINT) WITH ('connector' = 'print');
EXECUTE STATEMENT SET BEGIN
  INSERT INTO p SELECT n FROM generate(rate => 100) LIMIT 1;
  INSERT INTO p SELECT n FROM generate(rows => 3) WHERE n < 0;
END;

INSERT INTO t VALUES (1, TIMESTAMP '2026-01-01 00:00:01'), (2, TIMESTAMP '2026-01-01 00:00:02'), (3, TIMESTAMP '2026-01-01 00:00:03');
.tick
SHOW JOBS;
