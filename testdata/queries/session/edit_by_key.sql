SET 'format' = 'csv';
CREATE TABLE keyed (a INT, b STRING, n INT, PRIMARY KEY (a, b) NOT ENFORCED);
CREATE TABLE plain (a INT, b STRING, n INT);
INSERT INTO keyed VALUES (1, 'x', 0), (1, 'y', 0), (2, 'x', 0), (3, 'x', 0), (3, 'y', 0);
INSERT INTO plain SELECT * FROM keyed UNION ALL VALUES (2, 'x', 0), (NULL, 'x', 0);

-- Each statement adds its own digit to the rows that it picks.
UPDATE keyed SET n = n + 1 WHERE b = 'x' AND 1 = a;
UPDATE keyed SET n = n + 10 WHERE a IN (1, 3, 3) AND b = 'y';
UPDATE keyed SET n = n + 100 WHERE a IN (1, 2) AND b IN ('x', 'z');
UPDATE keyed SET n = n + 1000 WHERE a = 3 AND n > 0;
UPDATE keyed SET n = n + 10000 WHERE a = 2.5 OR a = NULL;
UPDATE keyed SET n = n + 100000 WHERE b = 'y' AND (a = 1 OR a IN (2, 3));
UPDATE keyed SET n = n + 1000000 WHERE a = 2 OR b = 'y';
UPDATE keyed SET a = 4 WHERE a = 3 AND b = 'x';
DELETE FROM keyed WHERE a = 3 AND b = 'x';
SELECT * FROM keyed ORDER BY a, b;

UPDATE plain SET n = n + 1 WHERE a = 2;
UPDATE plain SET n = n + 10 WHERE a = 2.0;
UPDATE plain SET a = 2 WHERE a = 3 AND b = 'y';
UPDATE plain SET n = n + 100 WHERE a = 2;
DELETE FROM plain WHERE a IN (1, NULL);
DELETE FROM plain WHERE a = 2 AND a = 3;
SELECT * FROM plain ORDER BY a, b;
