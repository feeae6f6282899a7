-- Queries of other shapes than those in queries.sql, in the same form.
-- Those that name a folder leave its columns to be inferred, by both engines.

-- name: string_keys
SELECT extra, COUNT(*) AS n FROM bid GROUP BY extra

-- name: distinct_pairs
SELECT DISTINCT auction, bidder FROM bid

-- name: left_join
SELECT a.id, b.price FROM auction a LEFT JOIN bid b ON b.auction = a.id AND b.price > 50000000

-- name: full_join
SELECT a.id, p.name FROM auction a FULL JOIN person p ON p.id = a.seller

-- name: not_exists
SELECT id FROM auction a WHERE NOT EXISTS (SELECT 1 FROM bid b WHERE b.auction = a.id)

-- name: not_in
SELECT id FROM person WHERE id NOT IN (SELECT seller FROM auction)

-- name: in
SELECT auction, price FROM bid WHERE bidder IN (SELECT id FROM person WHERE state = 'OR')

-- name: self_join
SELECT b.auction, b.price FROM bid b JOIN (SELECT auction, MAX(price) AS m FROM bid GROUP BY auction) x ON x.auction = b.auction AND x.m = b.price

-- name: above_average
SELECT auction FROM bid WHERE price > (SELECT AVG(price) * 10 FROM bid)

-- name: running_sum
SELECT auction, SUM(price) OVER (PARTITION BY bidder ORDER BY ts) AS s FROM bid

-- name: moving_average
-- unchecked: rows with equal times may come in either order
SELECT path, AVG(millis) OVER (PARTITION BY path ORDER BY ts ROWS BETWEEN 9 PRECEDING AND CURRENT ROW) AS s FROM access

-- name: lag
-- unchecked: rows with equal times may come in either order
SELECT client, size - LAG(size) OVER (PARTITION BY client ORDER BY ts) AS s FROM access

-- name: row_number
SELECT auction, ROW_NUMBER() OVER (PARTITION BY auction ORDER BY price) AS s FROM bid

-- name: match
-- unchecked: rows with equal times may come in either order
SELECT * FROM bid MATCH_RECOGNIZE (
  PARTITION BY auction ORDER BY ts MEASURES A.price AS low, C.price AS high
  AFTER MATCH SKIP TO NEXT ROW PATTERN (A B C) DEFINE B AS B.price > A.price, C AS C.price > B.price
)
-- duckdb:
SELECT auction, price AS low, LEAD(price, 2) OVER w AS high FROM bid WINDOW w AS (PARTITION BY auction ORDER BY ts)
QUALIFY LEAD(price) OVER w > price AND high > LEAD(price) OVER w

-- name: interval_join
SELECT a.id, b.price FROM auction a JOIN bid b ON b.auction = a.id AND b.ts BETWEEN a.ts AND a.ts + INTERVAL '10' SECOND

-- name: top_rows
SELECT auction, price, extra FROM bid ORDER BY price DESC, extra LIMIT 100

-- name: top_groups
SELECT client, COUNT(*) AS n FROM access GROUP BY client ORDER BY n DESC, client LIMIT 10

-- name: group_of_groups
SELECT n, COUNT(*) AS c, MAX(s) AS m FROM (SELECT client, COUNT(*) AS n, SUM(size) AS s FROM access GROUP BY client) GROUP BY n

-- name: median
SELECT verb, MEDIAN(millis) AS m FROM access GROUP BY verb

-- name: sketches
-- unchecked: the answers are estimates
SELECT status, APPROX_COUNT_DISTINCT(client) AS m, APPROX_QUANTILE(millis, 0.99) AS p FROM access GROUP BY status

-- name: stddev
SELECT client, STDDEV_SAMP(millis) AS m FROM access GROUP BY client

-- name: rollup
SELECT verb, status, path, COUNT(*) AS n, SUM(millis) AS m FROM access GROUP BY ROLLUP (verb, status, path)

-- name: arg_max
SELECT auction, ARG_MAX(bidder, price) AS w, MIN(channel) AS c FROM bid GROUP BY auction

-- name: listagg
-- unchecked: the two files may be read in either order
SELECT auction, STRING_AGG(channel, ',') AS w FROM bid GROUP BY auction

-- name: like
SELECT COUNT(*) AS n FROM bid WHERE url LIKE '%ab%item%' OR extra LIKE '%xyz%'

-- name: decimals
SELECT channel, SUM(CAST(price AS DECIMAL(18, 2)) * 1.19) AS s, AVG(CAST(price AS DECIMAL(18, 2))) AS a FROM bid GROUP BY channel

-- name: except
SELECT bidder FROM bid EXCEPT SELECT seller FROM auction

-- name: tiny_windows
SELECT window_start, verb, COUNT(*) AS n FROM TABLE(TUMBLE(TABLE access, DESCRIPTOR(ts), INTERVAL '0.002' SECOND)) GROUP BY window_start, window_end, verb
-- duckdb:
SELECT time_bucket(INTERVAL 2 MILLISECOND, ts), verb, COUNT(*) FROM access GROUP BY ALL

-- name: count
SELECT COUNT(*) AS n FROM access

-- name: regexp_match
SELECT COUNT(*) AS n FROM access WHERE REGEXP(path, '^/(api|shop)/[a-m]+[aeiou]{2}') OR REGEXP(agent, 'curl/[0-7]\.\d+')
-- duckdb:
SELECT COUNT(*) AS n FROM access WHERE regexp_matches(path, '^/(api|shop)/[a-m]+[aeiou]{2}') OR regexp_matches(agent, 'curl/[0-7]\.\d+')

-- name: regexp_replace
SELECT REGEXP_REPLACE(url, '[0-9]+', 'N') AS pattern, REGEXP_EXTRACT(url, '^https?://([^/]+)/(\w+)', 2) AS section FROM bid
-- duckdb:
SELECT REGEXP_REPLACE(url, '[0-9]+', 'N', 'g') AS pattern, REGEXP_EXTRACT(url, '^https?://([^/]+)/(\w+)', 2) AS section FROM bid

-- name: nested_fields
SELECT customer.address.country, COUNT(*) AS n, COUNT(coupon) AS coupons FROM '${DATA}/orders/*.jsonl' WHERE paid GROUP BY 1

-- name: nested_arrays
SELECT i.sku, SUM(i.quantity * i.price) AS revenue FROM '${DATA}/orders/*.jsonl' CROSS JOIN UNNEST(items) AS i GROUP BY 1
-- duckdb:
SELECT i.sku, SUM(i.quantity * i.price) AS revenue FROM (SELECT UNNEST(items) AS i FROM '${DATA}/orders/*.jsonl') GROUP BY 1

-- name: wide_few
SELECT label_20, SUM(count_3) AS n, AVG(ratio_31) AS r FROM '${DATA}/wide/*.jsonl' WHERE count_17 < 1000 GROUP BY 1

-- name: wide_all
SELECT * FROM '${DATA}/wide/*.jsonl'

-- name: shuffled_keys
SELECT service, level, COUNT(*) AS n, MAX(millis) AS slowest FROM '${DATA}/logs/*.jsonl' WHERE message LIKE 'GET%' GROUP BY 1, 2

-- name: json_value
SELECT JSON_VALUE(context, '$.user.plan') AS plan, COUNT(*) AS n FROM '${DATA}/logs/*.jsonl' GROUP BY 1
-- duckdb:
SELECT context ->> '$.user.plan' AS plan, COUNT(*) AS n FROM '${DATA}/logs/*.jsonl' GROUP BY 1

-- name: hot_key
SELECT CASE WHEN price < 50000000 THEN 0 ELSE auction END AS k, COUNT(*) AS n, MAX(price) AS best, COUNT(DISTINCT bidder) AS bidders FROM bid GROUP BY 1

-- name: hot_key_join
SELECT p.name, b.price FROM bid b JOIN person p ON p.id = CASE WHEN b.price < 50000000 THEN 1000 ELSE b.bidder END

-- name: updating
SELECT branch, COUNT(*) AS n, SUM(balance) AS total FROM file('${DATA}/changes/*.jsonl', format => 'debezium-json') GROUP BY branch
-- duckdb:
SELECT r.branch, SUM(weight) AS n, SUM(weight * r.balance) AS total
FROM (SELECT UNNEST([before, after]) AS r, UNNEST([-1, 1]) AS weight FROM '${DATA}/changes/*.jsonl')
WHERE r IS NOT NULL GROUP BY 1 HAVING n > 0
