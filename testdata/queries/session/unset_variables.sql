-- A test needs no variable that only says where a mocked table is, or where an alert posts.
.mock clicks totals files lines hook
CREATE TABLE clicks (who STRING) WITH ('connector' = 'kafka', 'properties.bootstrap.servers' = '${brokers}', 'topic' = '${stage}-clicks',
  'properties.group.id' = '${group}', 'scan.startup.mode' = '${mode}', 'format' = 'json', 'properties.security.protocol' = 'SASL_SSL', 'properties.sasl.jaas.config' = '${env:NO_SUCH_LOGIN}');
CREATE TABLE totals (who STRING PRIMARY KEY NOT ENFORCED, n BIGINT) WITH ('connector' = 'jdbc', 'url' = '${env:NO_SUCH_URL}',
  'table-name' = '${table}', 'password' = '${env:NO_SUCH_PASSWORD}');
CREATE TABLE files (who STRING) WITH ('connector' = 'filesystem', 'path' = '${dir}/out', 'format' = 'csv');
CREATE TABLE lines (line STRING) WITH ('connector' = 'socket', 'hostname' = '${host}', 'port' = ${port}, 'format' = 'raw');
CREATE TABLE hook (who STRING) WITH ('connector' = 'http', 'url' = '${env:NO_SUCH_HOOK}', 'token' = '${env:NO_SUCH_TOKEN}');
INSERT INTO totals SELECT who, count(*) FROM clicks GROUP BY who;
CREATE ALERT keen WITH ('url' = '${env:NO_SUCH_HOOK}', 'timeout' = '${timeout}') AS SELECT who, n FROM totals WHERE n > 1;
INSERT INTO clicks VALUES ('<ann>'), ('<ann>');
.tick
-- The real sink's refusal of updates still holds.
INSERT INTO files SELECT max(who) FROM clicks;

-- .mock may come later.
CREATE TABLE later (n INT) WITH ('connector' = 'http', 'address' = '${address}', 'format' = 'json');
.mock later
INSERT INTO later VALUES (1);

-- Anywhere else, the variable is needed.
CREATE TABLE real (who STRING) WITH ('connector' = 'filesystem', 'path' = '${dir}/out', 'format' = 'csv');
SELECT * FROM real;
INSERT INTO real VALUES ('ann');
CREATE TABLE unknown (who STRING) WITH ('connector' = '${connector}');
CREATE ALERT vague WITH ('text' = '${stage}: {who}') AS SELECT DISTINCT who FROM clicks;
CREATE ALERT vague AS SELECT who, n FROM totals WHERE n > ${threshold};
SELECT 1 LIMIT ${limit};
.read ${script}
CREATE TABLE unknown (who STRING) WITH ('connector' = 'filesystem', 'path' = 'out', 'format' = '${format}');
CREATE TABLE unknown (who STRING) WITH ('connector' = 'kafka', 'properties.bootstrap.servers' = 'b:1', 'topic' = 't', 'value.format' = '${format}');
