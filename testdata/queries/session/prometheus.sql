-- What a table of metrics refuses.
CREATE TABLE hits (path STRING, status INT);
INSERT INTO hits VALUES ('/a', 200), ('/b', 500);
CREATE TABLE m WITH ('connector' = 'prometheus') AS SELECT * FROM hits;
CREATE TABLE m WITH ('connector' = 'prometheus') AS SELECT path, count(*) FROM hits GROUP BY path;
CREATE TABLE m WITH ('connector' = 'prometheus') AS SELECT path AS __name__, count(*) AS n FROM hits GROUP BY path;
CREATE TABLE m WITH ('connector' = 'prometheus') AS SELECT status, max(path) AS last FROM hits GROUP BY status;
CREATE TABLE m WITH ('connector' = 'prometheus') AS SELECT DISTINCT path FROM hits;
CREATE TABLE "m 2" WITH ('connector' = 'prometheus') AS SELECT count(*) AS n FROM hits;
CREATE TABLE go WITH ('connector' = 'prometheus') AS SELECT count(*) AS threads FROM hits;
CREATE TABLE m WITH ('connector' = 'prometheus', 'max-series' = '3') AS SELECT path, count(*) AS n, max(status) AS worst FROM hits GROUP BY path;
CREATE TABLE m WITH ('connector' = 'prometheus', 'max-series' = '4') AS SELECT path, count(*) AS n, max(status) AS worst FROM hits GROUP BY path;
SELECT * FROM m;
CREATE TABLE top WITH ('connector' = 'prometheus') AS SELECT path, count(*) AS n FROM hits GROUP BY path ORDER BY n DESC LIMIT 1;

-- A mock shows its rows.
.mock http
CREATE TABLE http WITH ('connector' = 'prometheus') AS SELECT status, count(*) AS requests FROM hits GROUP BY status;
