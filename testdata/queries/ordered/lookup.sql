-- A change to the table affects only the rows that come after it.
CREATE TABLE visits (id INT, ip STRING, seen AS PROCTIME());
CREATE TABLE owners (ip STRING, owner STRING);

SELECT v.id, o.owner FROM visits v LEFT JOIN owners FOR SYSTEM_TIME AS OF v.seen AS o ON o.ip = v.ip EMIT CHANGES;

INSERT INTO owners VALUES ('10.0.0.1', 'ann');
INSERT INTO visits VALUES (1, '10.0.0.1'), (2, '10.0.0.2');
.tick
UPDATE owners SET owner = 'bob';
.tick
INSERT INTO visits VALUES (3, '10.0.0.1');
.tick
