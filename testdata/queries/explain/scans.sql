.read tables.sql

-- Only what is read is decoded, and a watermark that nothing needs is not computed.
EXPLAIN SELECT item, price * 2 AS twice, ts FROM bids WHERE bidder > 1;
EXPLAIN SELECT COUNT(*) AS n FROM bids;

-- A primary key holds through projections and filters.
EXPLAIN SELECT rate, item AS id FROM rates WHERE rate > 0;

-- Two scans read one input, and equal steps run once.
EXPLAIN SELECT item FROM bids WHERE price > 1 UNION ALL SELECT bidder FROM bids;
EXPLAIN SELECT a.n, b.n FROM (SELECT item, COUNT(*) AS n FROM bids GROUP BY item) AS a
JOIN (SELECT item AS thing, COUNT(*) AS n FROM bids GROUP BY item) AS b ON a.item = b.thing + 1;

CREATE TABLE totals (item INT, total BIGINT) WITH ('connector' = 'blackhole');
CREATE TABLE bidders (bidder INT) WITH ('connector' = 'blackhole');
EXPLAIN STATEMENT SET BEGIN
  INSERT INTO totals SELECT item, SUM(price) FROM bids GROUP BY item;
  INSERT INTO bidders SELECT DISTINCT bidder FROM bids;
END;
