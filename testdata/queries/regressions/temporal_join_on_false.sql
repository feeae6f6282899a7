-- A term that is always FALSE does not hide the key.
CREATE TABLE orders (currency STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts);
CREATE TABLE rates (currency STRING PRIMARY KEY NOT ENFORCED, rate INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts);
INSERT INTO rates VALUES ('eur', 2, TIMESTAMP '2026-01-01 00:00:00');
INSERT INTO orders VALUES ('eur', TIMESTAMP '2026-01-01 00:00:01');

SELECT o.currency, r.rate
FROM orders AS o LEFT JOIN rates FOR SYSTEM_TIME AS OF o.ts AS r ON o.currency = r.currency AND 1 = 0;

-- Nor does it hide that a view keeps each key's latest row.
WITH latest AS (SELECT * FROM orders QUALIFY row_number() OVER (PARTITION BY currency ORDER BY ts DESC) = 1 AND 1 = 0)
SELECT o.currency, l.ts
FROM orders AS o LEFT JOIN latest FOR SYSTEM_TIME AS OF o.ts AS l ON o.currency = l.currency;
