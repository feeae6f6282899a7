-- Over updating input, each copy of a row draws its own values, and keeps them until it is removed.
SET 'emit' = 'changes';
CREATE TABLE e (k STRING, v INT);
SELECT k, NOW() AS added FROM e EMIT CHANGES;
SELECT COUNT(DISTINCT id) AS ids FROM (SELECT UUID() AS id FROM e) EMIT CHANGES;

INSERT INTO e VALUES ('a', 1), ('b', 2);
.tick 1s
INSERT INTO e VALUES ('a', 3);
.tick 1s
UPDATE e SET v = 0 WHERE k = 'b';
.tick 1s
DELETE FROM e WHERE k = 'a';
.tick 1s
