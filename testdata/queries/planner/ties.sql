-- Ties go to the earlier row, although each row is a batch of its own and the later ones sort first.
SET 'batch-rows' = '1';
CREATE TABLE t (k INT, s STRING);
INSERT INTO t VALUES (1, 'z'), (1, 'y'), (0, 'x'), (0, 'w');

SELECT s FROM t ORDER BY k;
SELECT s FROM t ORDER BY k DESC LIMIT 1;
SELECT s FROM t QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY k) = 1;
SELECT LISTAGG(a.s || b.s) AS pairs FROM t AS a JOIN t AS b ON a.k = b.k;
SELECT LISTAGG(s) AS branches FROM (SELECT s FROM t WHERE k = 0 UNION ALL SELECT s FROM t WHERE k = 1);
SELECT a.s, b.s FROM t AS a JOIN t AS b ON a.k <> b.k LIMIT 1;
