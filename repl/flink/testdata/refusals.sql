CREATE TABLE clicks (user STRING, n INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts)
WITH ('connector' = 'datagen');
-- case: a function, where it is written
CREATE FUNCTION local(address STRING) AS -- not ip_in_cidr alone
  address = 'localhost' OR ip_in_cidr(address, '10.0.0.0/8');
SELECT local(user) FROM clicks;
-- case: an aggregate of the user's
CREATE AGGREGATE ewma(x DOUBLE) STATE s DOUBLE AS COALESCE(0.9 * s + 0.1 * x, x);
SELECT user, ewma(n) FROM clicks GROUP BY user;
-- case: what only batch mode has, over endless input
SELECT LEAD(n) OVER (ORDER BY ts) FROM clicks;
-- case: what neither mode has
SELECT STRING_AGG(item), RANK() OVER (ORDER BY MAX(price)) FROM 'data/sales.csv' GROUP BY shop;
-- case: the order of several files
SELECT FIRST(n) FROM 'data/days';
-- case: a window with an offset
SELECT window_start, COUNT(*) FROM TUMBLE(clicks, ts, INTERVAL 1 HOUR, INTERVAL 5 MINUTE) GROUP BY 1;
-- case: a condition on the clock
SELECT * FROM clicks WHERE ts > NOW() - INTERVAL 5 MINUTE;
-- case: a result that updates, into a file
COPY (SELECT user, COUNT(*) AS n FROM clicks GROUP BY user) TO 'counts' (format 'json');
-- case: one file
COPY (SELECT * FROM clicks) TO 'clicks.csv';
-- case: overwriting
COPY (SELECT * FROM 'data/sales.csv') TO 'sales' (format 'json', overwrite true);
-- case: a file that grows
SELECT * FROM tail('data/app.log');
-- case: a declared file that grows
CREATE TABLE t (id INT) WITH ('connector' = 'filesystem', 'path' = 'data/one_row.jsonl', 'format' = 'json', 'source.monitor-interval' = '1s');
SELECT * FROM t;
-- case: a folder from its end
SELECT * FROM tail('data/days', start => 'end');
-- case: a watermark over the files that wait in a folder
SELECT n FROM tail('data/days', event_time => 'TO_TIMESTAMP_LTZ(n, 0)');
-- case: a key in another letter case
SELECT userid FROM file('data/spellings.jsonl', columns => 'userid INT');
-- case: a date in another spelling
SELECT day FROM 'data/spellings.jsonl';
-- case: times in an array
SELECT steps FROM 'data/spellings.jsonl';
-- case: an empty string in CSV
SELECT name FROM 'data/quoted.csv';
-- case: a blank line in CSV
SELECT * FROM 'data/gap.csv';
-- case: an array of records
SELECT * FROM 'data/array.json';
-- case: another encoding
SELECT * FROM 'data/utf16.log';
-- case: standard input
SELECT * FROM stdin;
-- case: a hidden column
SELECT _line FROM 'data/sales.csv';
-- case: an option
SELECT * FROM file('data/sales.csv', encoding => 'windows-1252');
-- case: a header in another order
SELECT * FROM file('data/swapped.csv', columns => 'a INT, b INT');
-- case: a value computed from a secret
SELECT * FROM clicks WHERE user = upper('${env:PASSWORD}');
-- case: a setting
SET 'on-error' = 'skip';
SELECT * FROM clicks;
-- case: a setting that matters to endless input
SET 'early-results' = 'true';
SELECT * FROM clicks;
-- case: a condition within sessions
SELECT window_end, COUNT(*) FROM SESSION(clicks, ts, INTERVAL 1 MINUTE) WHERE n > 0 GROUP BY window_start, window_end;
-- case: loading memory
CREATE TABLE copied AS SELECT * FROM 'data/sales.csv';
-- case: nothing to run
-- case: an instant in Avro
CREATE TABLE t (seen TIMESTAMP_LTZ(3)) WITH ('connector' = 'kafka', 'topic' = 't', 'brokers' = 'broker.invalid:9092', 'format' = 'avro-confluent', 'avro-confluent.url' = 'http://registry.invalid');
SELECT seen FROM t;
-- case: microseconds in Avro
CREATE TABLE t (r ROW<seen TIMESTAMP(6)>) WITH ('connector' = 'kafka', 'topic' = 't', 'brokers' = 'broker.invalid:9092', 'format' = 'avro-confluent', 'avro-confluent.url' = 'http://registry.invalid');
INSERT INTO t SELECT NULL;
-- case: an instant from a database
CREATE TABLE t (n INT, seen TIMESTAMP_LTZ(3)) WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://db.invalid/shop', 'table-name' = 't');
SELECT seen FROM t;
-- case: an array to a database
CREATE TABLE t (tags ARRAY<INT>) WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://db.invalid/shop', 'table-name' = 't');
INSERT INTO t SELECT ARRAY[1];
-- case: a partitioner for upsert-kafka
CREATE TABLE t (n INT PRIMARY KEY NOT ENFORCED) WITH ('connector' = 'upsert-kafka', 'topic' = 't', 'brokers' = 'broker.invalid:9092',
  'key.format' = 'json', 'value.format' = 'json', 'sink.partitioner' = 'fixed');
INSERT INTO t SELECT 1;
-- case: a pattern with an offset
SELECT TO_TIMESTAMP(item, 'dd/MMM/yyyy:HH:mm:ss Z') FROM 'data/sales.csv';
-- case: allowed lateness
SET 'allowed-lateness' = '1h';
SELECT n FROM kafka('broker.invalid:9092', 't', format => 'json', columns => 'n INT');
-- case: a full cache
CREATE TABLE t (n INT) WITH ('connector' = 'jdbc', 'url' = 'jdbc:postgresql://db.invalid/shop', 'table-name' = 't', 'lookup.cache' = 'FULL');
SELECT n FROM t;
-- case: a glob in S3
CREATE TABLE t (n INT) WITH ('connector' = 'filesystem', 'path' = 's3://bucket/*.json', 'format' = 'json');
SELECT n FROM t;
