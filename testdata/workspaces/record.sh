#!/bin/sh
# Usage: record.sh BINARY vN
set -eu
streamsql=$(realpath "$1") target=$(realpath "$(dirname "$0")")/$2
cd "$(mktemp -d)"
cat >setup.sql <<'SQL'
CREATE TABLE owners (path STRING PRIMARY KEY, team STRING);
INSERT INTO owners VALUES ('/a', 'red'), ('/b', 'blue');
UPDATE owners SET team = 'green' WHERE path = '/b';
CREATE TABLE former LIKE owners;
INSERT INTO former VALUES ('/z', 'grey');
CREATE FUNCTION bad(s) AS s >= 500;
CREATE VIEW log AS FROM tail('in.jsonl') WHERE path <> '${env:SKIPPED}';
CREATE MATERIALIZED VIEW hits AS SELECT path, count(*) AS n, sum(IF(bad(status), 1, 0)) AS errors FROM log GROUP BY path;
CREATE MATERIALIZED VIEW teams AS SELECT team, sum(n) AS n FROM hits JOIN owners USING (path) GROUP BY team;
CREATE TABLE paths AS SELECT path FROM log;
CREATE MATERIALIZED VIEW firsts AS SELECT DISTINCT ON (path) path, status FROM log;
CREATE TABLE out (team STRING, n BIGINT) WITH ('connector' = 'filesystem', 'path' = 'out', 'format' = 'debezium-json');
INSERT INTO out FROM teams;
CREATE ALERT failing WITH ('text' = '{path} fails') AS SELECT path, errors FROM hits WHERE errors > 0;
SQL
export SKIPPED=/health
echo '{"path":"/a","status":500}' >in.jsonl
"$streamsql" --workspace w --once -f setup.sql
"$streamsql" --workspace w --integer-division --var n=7 -e 'CREATE VIEW halved AS SELECT ${n} / 2 AS half'
"$streamsql" --workspace w -f setup.sql &
for path in a b; do # these are in the logs, and in no checkpoint
	sleep 1
	echo '{"path":"/'$path'","status":200}' >>in.jsonl
done
sleep 1
kill -9 $!
wait || true
mv "$PWD" "$target"
