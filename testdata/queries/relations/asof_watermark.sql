-- With watermarks, a trade is emitted once, when no earlier quote can still come.
.mock trades quotes
CREATE TABLE trades (id INT, ts TIMESTAMP(0), WATERMARK FOR ts AS ts - INTERVAL '2' SECOND) WITH ('connector' = 'socket', 'address' = 'localhost:9', 'format' = 'json');
CREATE TABLE quotes (price INT, ts TIMESTAMP(0), WATERMARK FOR ts AS ts - INTERVAL '2' SECOND) WITH ('connector' = 'socket', 'address' = 'localhost:9', 'format' = 'json');
EXPLAIN SELECT id, price FROM trades t ASOF LEFT JOIN quotes q ON t.ts > q.ts;
SELECT id, price FROM trades t ASOF LEFT JOIN quotes q ON t.ts > q.ts;

INSERT INTO trades VALUES (1, TIMESTAMP '2025-01-01 00:00:01'), (2, TIMESTAMP '2025-01-01 00:00:04'), (3, TIMESTAMP '2025-01-01 00:00:09');
INSERT INTO quotes VALUES (10, TIMESTAMP '2025-01-01 00:00:01'), (40, TIMESTAMP '2025-01-01 00:00:04');
.tick
.restart
INSERT INTO quotes VALUES (30, TIMESTAMP '2025-01-01 00:00:03'), (200, TIMESTAMP '2025-01-01 00:00:20');
.tick
INSERT INTO trades VALUES (4, TIMESTAMP '2025-01-01 00:00:15');
.tick

-- A finite right side is loaded first, so a row waits for nothing and is not kept.
CREATE VIEW tiers AS FROM (VALUES (2, 'low'), (5, 'high')) t (up_to, tier);
EXPLAIN SELECT id, tier FROM trades ASOF LEFT JOIN tiers ON id <= up_to;
SELECT id, tier FROM trades ASOF LEFT JOIN tiers ON id <= up_to;
.tick
.restart
INSERT INTO trades VALUES (5, TIMESTAMP '2025-01-01 00:00:16'), (6, TIMESTAMP '2025-01-01 00:00:16');
.tick
