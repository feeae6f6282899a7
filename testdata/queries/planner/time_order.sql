-- ORDER BY event time prints each row once the watermark is past it.
CREATE TABLE events (id INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '5' SECOND) WITH ('connector' = 'datagen');
.mock events
SELECT id FROM events ORDER BY ts;
INSERT INTO events VALUES (3, TIMESTAMP '2026-01-01 00:00:08'), (1, TIMESTAMP '2026-01-01 00:00:01');
.tick
INSERT INTO events VALUES (2, TIMESTAMP '2026-01-01 00:00:04'), (4, TIMESTAMP '2026-01-01 00:00:20');
.tick
