.read tables.sql

EXPLAIN SELECT name, price FROM items JOIN bids ON item = id;
EXPLAIN SELECT name, price FROM items LEFT JOIN bids ON item = id;

-- Each inequality frees one side, whether or not that side's column is its event time.
EXPLAIN SELECT name, price FROM items AS i JOIN bids AS b ON item = id AND b.ts BETWEEN i.ts AND i.expires;
EXPLAIN SELECT name, price FROM items AS i JOIN bids AS b ON item = id AND b.ts > i.ts;

-- A row that is padded when it expires is never taken back, and its time can still close a window.
EXPLAIN WITH unsold AS (
  SELECT ts FROM items AS i
  WHERE NOT EXISTS (SELECT 1 FROM bids AS b WHERE item = id AND b.ts BETWEEN i.ts AND i.ts + INTERVAL '1' MINUTE))
SELECT window_end, COUNT(*) AS n FROM TUMBLE(unsold, ts, INTERVAL '1' HOUR) GROUP BY window_end;

EXPLAIN SELECT name, price FROM TUMBLE(items, ts, INTERVAL '1' MINUTE) AS i
FULL JOIN TUMBLE(bids, ts, INTERVAL '1' MINUTE) AS b ON item = id AND i.window_end = b.window_end;

-- A finite table is loaded first, and the stream's rows are not kept.
EXPLAIN SELECT city, price FROM people RIGHT JOIN bids ON bidder = id;
EXPLAIN SELECT price FROM bids WHERE bidder IN (SELECT id FROM people);
EXPLAIN SELECT city, price FROM people LEFT JOIN bids ON bidder = id;

EXPLAIN SELECT price * rate AS cost FROM bids AS b JOIN rates FOR SYSTEM_TIME AS OF b.ts AS r ON r.item = b.item;
EXPLAIN SELECT who, rate FROM clicks JOIN rates FOR SYSTEM_TIME AS OF pt ON item = CHAR_LENGTH(page);

EXPLAIN SELECT price FROM bids AS b JOIN items FOR SYSTEM_TIME AS OF b.ts AS i ON i.id = b.item;
EXPLAIN SELECT price FROM bids AS b JOIN rates FOR SYSTEM_TIME AS OF b.ts AS r ON r.rate = b.price;

-- Of two finite tables, the smaller is kept and the larger passes by. A table cannot wait for itself.
CREATE TABLE small (id INT) WITH ('connector' = 'filesystem', 'path' = 'small.csv', 'format' = 'csv');
CREATE TABLE large (id INT) WITH ('connector' = 'filesystem', 'path' = 'large.csv', 'format' = 'csv');
EXPLAIN SELECT s.id FROM small AS s JOIN large AS l ON s.id = l.id LEFT JOIN people AS p ON p.id = l.id;
EXPLAIN SELECT a.city FROM people AS a JOIN people AS b ON a.id = b.id + 1;
EXPLAIN SELECT l.id FROM large AS l LEFT JOIN people AS p ON p.id = l.id
UNION ALL SELECT p.id FROM people AS p LEFT JOIN large AS l ON p.id = l.id;
