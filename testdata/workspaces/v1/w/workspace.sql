-- streamsql workspace 1 93261453

-- {"kind":"table","name":"owners","folder":{"path":"/tmp/tmp.3YZednU2gW","from_workspace":".."},"columns":[{"name":"path","kind":"STRING"},{"name":"team","kind":"STRING"}],"journal":"5tyk27gmo5b5a272","length":58}
CREATE TABLE owners (path STRING PRIMARY KEY, team STRING);

-- {"kind":"table","name":"former","folder":{"path":"/tmp/tmp.3YZednU2gW","from_workspace":".."},"like":{"kind":"table","name":"owners","sql":"CREATE TABLE owners (path STRING PRIMARY KEY, team STRING)","folder":{"path":"/tmp/tmp.3YZednU2gW","from_workspace":".."},"columns":[{"name":"path","kind":"STRING"},{"name":"team","kind":"STRING"}],"journal":"5tyk27gmo5b5a272"},"columns":[{"name":"path","kind":"STRING"},{"name":"team","kind":"STRING"}],"journal":"ggpcwxkqezly2r5e","length":31}
CREATE TABLE former LIKE owners;

-- {"kind":"function","name":"bad","folder":{"path":"/tmp/tmp.3YZednU2gW","from_workspace":".."},"length":34}
CREATE FUNCTION bad(s) AS s >= 500;

-- {"kind":"view","name":"log","folder":{"path":"/tmp/tmp.3YZednU2gW","from_workspace":".."},"columns":[{"name":"path","kind":"STRING","sample":[{"kind":"VARIANT"}]},{"name":"status","kind":"VARIANT","sample":[{"kind":"BIGINT"}]}],"files":["in.jsonl"],"length":71}
CREATE VIEW log AS FROM tail('in.jsonl') WHERE path <> '${env:SKIPPED}';

-- {"kind":"materialized view","name":"hits","folder":{"path":"/tmp/tmp.3YZednU2gW","from_workspace":".."},"columns":[{"name":"path","kind":"STRING","sample":[{"kind":"VARIANT"}]},{"name":"n","kind":"BIGINT"},{"name":"errors","kind":"BIGINT"}],"keys":[[0]],"journal":"qr2rqyhnmh6dllri","job":"hits","uses":["table log","function <>","function count","function sum","function if","function bad","function >="],"length":120}
CREATE MATERIALIZED VIEW hits AS SELECT path, count(*) AS n, sum(IF(bad(status), 1, 0)) AS errors FROM log GROUP BY path;

-- {"kind":"materialized view","name":"teams","folder":{"path":"/tmp/tmp.3YZednU2gW","from_workspace":".."},"columns":[{"name":"team","kind":"STRING"},{"name":"n","kind":"BIGINT"}],"keys":[[0]],"journal":"zd3qoewdinemj2pz","job":"teams","uses":["table hits","table owners","function sum"],"length":107}
CREATE MATERIALIZED VIEW teams AS SELECT team, sum(n) AS n FROM hits JOIN owners USING (path) GROUP BY team;

-- {"kind":"table","name":"paths","folder":{"path":"/tmp/tmp.3YZednU2gW","from_workspace":".."},"columns":[{"name":"path","kind":"STRING","sample":[{"kind":"VARIANT"}]}],"journal":"kyawjueqvsbbr3ip","job":"paths","uses":["table log","function <>"],"length":42}
CREATE TABLE paths AS SELECT path FROM log;

-- {"kind":"materialized view","name":"firsts","folder":{"path":"/tmp/tmp.3YZednU2gW","from_workspace":".."},"columns":[{"name":"path","kind":"STRING","sample":[{"kind":"VARIANT"}]},{"name":"status","kind":"VARIANT","sample":[{"kind":"BIGINT"}]}],"keys":[[0]],"journal":"2rtww4efsblaqk5z","job":"firsts","uses":["table log","function <>"],"length":82}
CREATE MATERIALIZED VIEW firsts AS SELECT DISTINCT ON (path) path, status FROM log;

-- {"kind":"table","name":"out","folder":{"path":"/tmp/tmp.3YZednU2gW","from_workspace":".."},"columns":[{"name":"team","kind":"STRING"},{"name":"n","kind":"BIGINT"}],"journal":"h52rarktsx7tbmrp","length":118}
CREATE TABLE out (team STRING, n BIGINT) WITH ('connector' = 'filesystem', 'path' = 'out', 'format' = 'debezium-json');

-- {"kind":"job","name":"out","folder":{"path":"/tmp/tmp.3YZednU2gW","from_workspace":".."},"job":"out","uses":["table out","table teams"],"length":26}
INSERT INTO out FROM teams;

-- {"kind":"alert","name":"failing","folder":{"path":"/tmp/tmp.3YZednU2gW","from_workspace":".."},"columns":[{"name":"path","kind":"STRING","sample":[{"kind":"VARIANT"}]},{"name":"errors","kind":"BIGINT"}],"job":"failing","uses":["table hits","function >"],"length":101}
CREATE ALERT failing WITH ('text' = '{path} fails') AS SELECT path, errors FROM hits WHERE errors > 0;

-- {"kind":"view","name":"halved","variables":{"n":"7"},"settings":{"integer-division":"true"},"folder":{"path":"/tmp/tmp.3YZednU2gW","from_workspace":".."},"columns":[{"name":"half","kind":"INT"}],"length":45}
CREATE VIEW halved AS SELECT ${n} / 2 AS half;
