SET 'emit' = 'changes';
CREATE TABLE stock (sku STRING PRIMARY KEY NOT ENFORCED, shelf INT, kg DOUBLE);
SELECT shelf, COUNT(*) AS n, MAX(kg) AS heaviest, SUM(kg) AS kg FROM stock GROUP BY shelf EMIT CHANGES;

INSERT INTO stock VALUES ('anvil', 1, 1e17), ('pin', 1, 0.1), ('rope', 2, 3);
.tick
-- A row replaces the last with its key. The sum loses nothing to the large value that leaves it.
INSERT INTO stock VALUES ('anvil', 2, 50);
.tick
UPDATE stock SET kg = kg * 2 WHERE shelf = 2;
.tick
-- Changes that cancel within a batch print nothing.
UPDATE stock SET shelf = 3 WHERE sku = 'pin';
UPDATE stock SET shelf = 1 WHERE sku = 'pin';
.tick
DELETE FROM stock WHERE shelf = 1;
.tick
