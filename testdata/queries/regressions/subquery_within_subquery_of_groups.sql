-- The innermost subquery belongs to the one around it, not to the groups.
CREATE TABLE t (k INT, v INT);
INSERT INTO t VALUES (1, 10), (1, 11), (2, 20), (3, 30);

SELECT k, (SELECT count(*) FROM t AS a WHERE a.k = t.k AND a.v > (SELECT min(b.v) FROM t AS b WHERE b.k = a.k)) AS above_least
FROM t GROUP BY k ORDER BY k;
