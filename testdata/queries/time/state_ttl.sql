-- A key that is unused for state-ttl is forgotten. What was emitted for it stands.
-- A join forgets each row by its own age, so being matched does not keep a name.
SET 'state-ttl' = '1m';
SET 'emit' = 'changes';
CREATE TABLE e (k STRING, v INT);
CREATE TABLE names (k STRING, name STRING);
SELECT k, SUM(v) AS total FROM e GROUP BY k EMIT CHANGES;
SELECT name, v FROM e JOIN names USING (k) EMIT CHANGES;
SELECT k, v AS highest FROM e QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY v DESC) = 1 EMIT CHANGES;

INSERT INTO names VALUES ('kept', 'K'), ('lost', 'L');
INSERT INTO e VALUES ('kept', 5), ('lost', 5);
.tick 1s
INSERT INTO e VALUES ('kept', 1);
.tick 40s
.tick 40s
INSERT INTO e VALUES ('kept', 2), ('lost', 2);
.tick 1s
