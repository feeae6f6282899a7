SET 'format' = 'csv';
CREATE TABLE orders (id INT PRIMARY KEY NOT ENFORCED, price DECIMAL(5, 2), doubled AS price * 2);
CREATE VIEW dear AS SELECT id FROM orders WHERE price > 2;
CREATE FUNCTION next_id(id INT) AS id + 1;
CREATE TABLE notes (note STRING) LIKE orders (EXCLUDING GENERATED);
CREATE TABLE sink WITH ('connector' = 'blackhole') LIKE orders;
SHOW TABLES;
DESCRIBE notes;
DESCRIBE sink;
SHOW CREATE VIEW dear;

-- A row replaces the last with its key, and UPDATE may move keys past one another.
INSERT INTO orders VALUES (1, 9), (2, 2), (1, 3);
UPDATE orders SET id = next_id(id);
SELECT * FROM ORDERS ORDER BY id;

-- A statement that fails changes nothing.
UPDATE orders SET price = 1 / (id - 3);
INSERT INTO orders VALUES (7, 7), (NULL, 1);
CREATE TABLE strict (n INT NOT NULL);
INSERT INTO strict VALUES (1);
UPDATE strict SET n = NULL;
DELETE FROM orders WHERE id = 3;
CREATE TABLE kept AS SELECT * FROM dear;
INSERT INTO kept SELECT id + 1 FROM kept;
CREATE TABLE IF NOT EXISTS kept AS SELECT 'other' AS s;
SELECT * FROM kept;

CREATE TABLE Orders (n INT);
CREATE OR REPLACE VIEW orders AS SELECT 1;
CREATE TABLE twice AS SELECT 1 AS a, 2 AS a;
CREATE TABLE t (a INT, PRIMARY KEY (b) NOT ENFORCED);
CREATE TABLE t (a INT) WITH ('connector' = 'print', 'print-identifer' = 'x');
CREATE TABLE t (id INT, PRIMARY KEY (id) NOT ENFORCED) LIKE orders;
INSERT INTO dear VALUES (1);
INSERT INTO ordres VALUES (1, 1);
DELETE FROM sink;
DROP TABLE dear;
DROP VIEW dear;
DROP VIEW IF EXISTS dear;
SHOW VIEWS;
