-- Apache Flink gives the same answers.
.read tables.sql

-- A version holds from its own time on, and the later of two with one time wins.
SELECT t.id, t.sym, t.ts, f.fee FROM trades t LEFT JOIN fees FOR SYSTEM_TIME AS OF t.ts AS f ON f.sym = t.sym WHERE t.id <= 24;

-- A version that fails the condition still replaces the one before.
SELECT t.id, t.px, f.fee FROM trades t JOIN fees FOR SYSTEM_TIME AS OF t.ts AS f ON f.sym = t.sym AND f.fee < t.px;
