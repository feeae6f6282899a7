-- The answers to these queries agree with those of Apache Flink 2.1.0.
.read tables.sql
SET 'batch-rows' = '3';

-- A view with column names.
CREATE TEMPORARY VIEW IF NOT EXISTS by_hour (d, slot, n) COMMENT 'rides an hour' AS SELECT DATE_FORMAT(ts, 'yyyy-MM-dd'), FLOOR(ts TO HOUR), COUNT(*) FROM rides GROUP BY DATE_FORMAT(ts, 'yyyy-MM-dd'), FLOOR(ts TO HOUR);
SELECT * FROM by_hour;

-- A generated sequence.
CREATE TABLE seq (n INT) WITH ('connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '10');
SELECT MOD(n, 3) AS r, SUM(n) AS total FROM seq GROUP BY MOD(n, 3);

-- Names with their catalog and database.
SELECT COUNT(*) AS n FROM `default_catalog`.`default_database`.`rides`;

-- Rows ahead of the watermark.
SELECT COUNT(*) AS n FROM rides WHERE CURRENT_WATERMARK(ts) IS NULL OR ts > CURRENT_WATERMARK(ts);

-- TABLE as a query.
TABLE drivers;

-- A metadata column.
CREATE TABLE lines (line STRING, file STRING METADATA FROM 'file.name' VIRTUAL) WITH ('connector' = 'filesystem', 'path' = 'data/payments.csv', 'format' = 'raw');
SELECT file, COUNT(*) > 0 AS any_lines FROM lines GROUP BY file;

-- LIKE with options.
CREATE TABLE slow (doubled AS amount * 2) WITH ('csv.ignore-parse-errors' = 'true') LIKE payments (EXCLUDING WATERMARKS INCLUDING GENERATED);
SELECT ride, doubled FROM slow WHERE `method` = 'cash';

-- Hints for the optimizer.
SELECT /*+ BROADCAST(d) */ r.id, d.name FROM rides r JOIN drivers d ON r.driver = d.id WHERE r.km > 15;

-- Options in a hint.
SELECT COUNT(*) AS n, COUNT(`method`) AS not_by_card FROM payments /*+ OPTIONS('csv.null-literal' = 'card') */;

-- A computed time from text, and a compound interval.
CREATE TABLE raw_app (uid STRING, ts STRING, t AS TO_TIMESTAMP(REPLACE(ts, 'T', ' ')), WATERMARK FOR t AS t - INTERVAL '10.5' SECOND)
WITH ('connector' = 'filesystem', 'path' = 'data/app.jsonl', 'format' = 'json', 'json.fail-on-missing-field' = 'false', 'json.ignore-parse-errors' = 'true');
SELECT window_end, COUNT(*) AS n FROM TABLE(TUMBLE(TABLE raw_app, DESCRIPTOR(t), INTERVAL '1:30' MINUTE TO SECOND)) GROUP BY window_start, window_end;

-- A computed column from a nested field.
CREATE TABLE cars (id INT PRIMARY KEY NOT ENFORCED, car ROW<make STRING 'the maker', seats INT>, make AS UPPER(car.make), stops ROW<place STRING> ARRAY)
WITH ('connector' = 'filesystem', 'path' = 'data/rides.jsonl', 'format' = 'json');
SELECT make, SUM(CARDINALITY(stops)) AS stops FROM cars GROUP BY make;

-- Tuning at the top of a script.
SET 'pipeline.name' = 'fares';
SET 'table.exec.mini-batch.enabled' = 'true';
SET 'table.exec.mini-batch.allow-latency' = '5 s';
SET 'table.exec.mini-batch.size' = '5000';
SET 'table.optimizer.distinct-agg.split.enabled' = 'true';
SET 'table.exec.state.ttl' = '36 h';
SELECT city, COUNT(DISTINCT rider) AS riders FROM rides GROUP BY city;
