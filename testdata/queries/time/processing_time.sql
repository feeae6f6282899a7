-- Windows of processing time close by the clock, with or without input.
CREATE TABLE e (k STRING, pt AS PROCTIME());
SELECT window_start, COUNT(*) AS n FROM TUMBLE(e, pt, INTERVAL '10' SECOND) GROUP BY window_start EMIT CHANGES;
SELECT window_start, window_end, COUNT(*) AS n FROM SESSION(e, pt, INTERVAL '5' SECOND) GROUP BY window_start, window_end EMIT CHANGES;
SELECT k, pt, COUNT(*) OVER (ORDER BY pt RANGE INTERVAL '5' SECOND PRECEDING) AS recent FROM e EMIT CHANGES;

INSERT INTO e VALUES ('a');
.tick 1s
INSERT INTO e VALUES ('b');
.tick 3s
.tick 5s
.tick 1s
INSERT INTO e VALUES ('c');
.tick 1s
.tick 1m
