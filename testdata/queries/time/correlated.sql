-- A subquery is computed only for the keys that are asked for, so another key's zero is no error.
CREATE TABLE totals (k INT, total INT, n INT);
CREATE TABLE wanted (k INT);
INSERT INTO totals VALUES (1, 10, 4), (2, 10, 0);
INSERT INTO wanted VALUES (1), (3);
SELECT k, (SELECT SUM(total) / SUM(n) FROM totals t WHERE t.k = w.k) AS mean FROM wanted w;
SELECT k, (SELECT MAX(total / n) FROM totals t WHERE t.k = w.k) AS mean FROM wanted w;
SELECT k FROM wanted w WHERE EXISTS (SELECT 1 FROM totals t WHERE t.k = w.k AND total / n > 2);
SELECT k FROM wanted w WHERE 2.5 IN (SELECT total / n FROM totals t WHERE t.k = w.k);
SELECT k, mean FROM wanted w, LATERAL (SELECT total / n AS mean FROM totals t WHERE t.k = w.k);
