CREATE TABLE rides (
  id BIGINT NOT NULL COMMENT 'rises with each booking',
  rider VARCHAR(20), driver INTEGER, city STRING, fare NUMERIC(8, 2), km DOUBLE PRECISION,
  stops ARRAY<ROW<place STRING, `wait` INT>>, extras MAP<STRING, INT>, car ROW(make STRING, seats INT),
  ts TIMESTAMP(3) WITHOUT TIME ZONE,
  WATERMARK FOR ts AS ts - INTERVAL '30' SECONDS
) COMMENT 'finished rides' WITH ('connector' = 'filesystem', 'path' = 'data/rides.jsonl', 'format' = 'json');

CREATE TEMPORARY TABLE IF NOT EXISTS payments (
  ride BIGINT, `method` STRING, amount DECIMAL(8, 2), millis BIGINT,
  ts AS CAST(TO_TIMESTAMP_LTZ(millis, 3) AS TIMESTAMP(3)),
  WATERMARK FOR ts AS ts - INTERVAL '1' SECOND
) WITH ('connector' = 'filesystem', 'path' = 'data/payments.csv', 'format' = 'csv');

CREATE TABLE drivers (
  id INT, name STRING, fleet STRING, rating DECIMAL(2, 1), since TIMESTAMP(3),
  CONSTRAINT pk PRIMARY KEY (id) NOT ENFORCED
) WITH ('connector' = 'filesystem', 'path' = 'data/drivers.jsonl', 'format' = 'debezium-json');

CREATE TABLE app (
  uid STRING, screen STRING, url STRING, props STRING, ts TIMESTAMP(3), pt AS PROCTIME(),
  WATERMARK FOR ts AS ts - INTERVAL '10' SECOND
) WITH ('connector' = 'filesystem', 'path' = 'data/app.jsonl', 'format' = 'json', 'json.timestamp-format.standard' = 'ISO-8601');
