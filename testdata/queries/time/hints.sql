CREATE TABLE shard (ts TIMESTAMP(0), n INT) WITH ('connector' = 'filesystem', 'path' = 'data/shards/a.csv', 'format' = 'csv');

-- OPTIONS apply to one use of a table.
SELECT SUM(n) AS n FROM shard UNION ALL SELECT SUM(n) FROM shard /*+ OPTIONS('path' = 'data/shards/b.csv') */;
CREATE VIEW v AS SELECT * FROM shard;
SELECT * FROM v /*+ OPTIONS('path' = 'x') */;
WITH w AS (SELECT 1) SELECT * FROM w /*+ OPTIONS('path' = 'x') */;
INSERT INTO shard /*+ OPTIONS('path' = 'x') */ SELECT * FROM v;

-- Flink's settings are taken, passed over with a note, or refused.
SET 'parallelism.default' = '2';
SET 'execution.runtime-mode' = 'streaming';
SET 'table.exec.emit.late-fire.enabled' = 'true';
USE CATALOG hive;
