-- Work where decoding is cheap, so that the planner and the operators decide the time. Joins are in no helpful order.
-- The form is that of ../queries.sql.

-- name: decimal_totals
SELECT carrier, returned, SUM(qty) AS units, SUM(price * qty * (1 - discount)) AS net, MAX(price) AS dearest, COUNT(*) AS n FROM items WHERE shipped < DATE '2025-11-01' GROUP BY carrier, returned

-- name: best_orders
SELECT o.id, o.placed, SUM(i.price * i.qty) AS worth FROM items i, customers c, orders o
WHERE c.segment = 'trade' AND c.id = o.customer_id AND i.order_id = o.id AND o.placed < DATE '2023-02-01' AND i.shipped > DATE '2023-02-01'
GROUP BY o.id, o.placed ORDER BY worth DESC, o.id LIMIT 10

-- name: home_market
SELECT k.name, SUM(i.price * i.qty) AS worth FROM items i, orders o, sellers s, customers c, countries k
WHERE i.order_id = o.id AND o.customer_id = c.id AND i.seller_id = s.id AND s.country_id = c.country_id AND k.id = s.country_id
  AND k.zone = 'east' AND o.placed BETWEEN DATE '2022-01-01' AND DATE '2022-12-31' GROUP BY k.name

-- name: two_countries
SELECT a.name AS origin, b.name AS target, SUM(i.price) AS worth FROM orders o, items i, sellers s, customers c, countries a, countries b
WHERE i.order_id = o.id AND s.id = i.seller_id AND c.id = o.customer_id AND a.id = s.country_id AND b.id = c.country_id
  AND ((a.name = 'country-3' AND b.name = 'country-11') OR (a.name = 'country-11' AND b.name = 'country-3')) GROUP BY a.name, b.name

-- name: margins
SELECT s.country_id, EXTRACT(YEAR FROM o.placed) AS y, SUM((i.price - f.cost) * i.qty) AS margin FROM orders o, offers f, items i, sellers s, products p
WHERE o.id = i.order_id AND f.product_id = i.product_id AND f.seller_id = i.seller_id AND s.id = i.seller_id AND p.id = i.product_id AND p.title LIKE '%mossy%'
GROUP BY s.country_id, EXTRACT(YEAR FROM o.placed)

-- name: slow_orders
SELECT priority, COUNT(*) AS n FROM orders o WHERE placed BETWEEN DATE '2024-04-01' AND DATE '2024-06-30'
  AND EXISTS (SELECT 1 FROM items i WHERE i.order_id = o.id AND i.delivered > i.promised) GROUP BY priority

-- name: few_items_many_orders
SELECT i.carrier, COUNT(*) FILTER (WHERE o.priority = 1) AS urgent, COUNT(*) AS n FROM orders o JOIN items i ON i.order_id = o.id
WHERE i.carrier IN ('sea', 'bike') AND i.shipped < i.promised AND i.promised < i.delivered AND i.delivered >= DATE '2025-01-01' GROUP BY i.carrier

-- name: orders_per_customer
SELECT n, COUNT(*) AS customers FROM (SELECT c.id, COUNT(o.id) AS n FROM customers c LEFT JOIN orders o ON o.customer_id = c.id AND o.note NOT LIKE '%urgent%refund%' GROUP BY c.id) GROUP BY n

-- name: below_usual
SELECT SUM(i.price) AS worth FROM items i JOIN products p ON p.id = i.product_id
WHERE p.brand = 'brand-7' AND p.size = 12 AND i.qty < (SELECT 0.3 * AVG(j.qty) FROM items j WHERE j.product_id = p.id)

-- name: huge_orders
SELECT c.name, o.id, SUM(i.qty) AS units FROM items i, orders o, customers c
WHERE o.id IN (SELECT order_id FROM items GROUP BY order_id HAVING SUM(qty) > 295) AND c.id = o.customer_id AND i.order_id = o.id GROUP BY c.name, o.id

-- name: cheapest_offer
SELECT p.id, s.name, f.cost FROM offers f, sellers s, products p WHERE f.product_id = p.id AND s.id = f.seller_id AND p.size = 20 AND p.category LIKE '%/2'
  AND f.cost = (SELECT MIN(g.cost) FROM offers g WHERE g.product_id = p.id)

-- name: overstocked
SELECT s.name FROM sellers s WHERE s.country_id = 4 AND s.id IN (SELECT f.seller_id FROM offers f
  WHERE f.product_id IN (SELECT id FROM products WHERE title LIKE 'flint keen%')
    AND f.stock > (SELECT 20 * SUM(qty) FROM items i WHERE i.product_id = f.product_id AND i.seller_id = f.seller_id AND i.shipped >= DATE '2025-01-01'))

-- name: only_one_late
SELECT s.name, COUNT(*) AS n FROM items i, orders o, sellers s WHERE o.id = i.order_id AND s.id = i.seller_id AND s.country_id = 9 AND o.status = 'done' AND i.delivered > i.promised
  AND EXISTS (SELECT 1 FROM items j WHERE j.order_id = i.order_id AND j.seller_id <> i.seller_id)
  AND NOT EXISTS (SELECT 1 FROM items k WHERE k.order_id = i.order_id AND k.seller_id <> i.seller_id AND k.delivered > k.promised) GROUP BY s.name

-- name: never_ordered
SELECT country_id, COUNT(*) AS n, SUM(balance) AS owed FROM customers c
WHERE balance > (SELECT AVG(balance) FROM customers) AND NOT EXISTS (SELECT 1 FROM orders o WHERE o.customer_id = c.id) GROUP BY country_id

-- name: full_join
SELECT COUNT(*) AS n, COUNT(a.id) AS lefts, COUNT(b.order_id) AS rights FROM (SELECT id FROM orders WHERE priority < 4) a FULL JOIN (SELECT order_id FROM items WHERE line = 2) b ON a.id = b.order_id

-- name: top_urls
SELECT url, COUNT(*) AS n FROM visits GROUP BY url ORDER BY n DESC, url LIMIT 10

-- name: top_pairs
SELECT visitor, town, COUNT(*) AS n, SUM(size) AS bytes FROM visits GROUP BY visitor, town ORDER BY n DESC, visitor, town LIMIT 10

-- name: visitors_by_town
SELECT town, COUNT(DISTINCT visitor) AS n, AVG(millis) AS mean FROM visits GROUP BY town ORDER BY n DESC, town LIMIT 10

-- name: searches
SELECT search, MIN(url) AS url, COUNT(*) AS n FROM visits WHERE search <> '' AND url LIKE '%/olive/%' GROUP BY search ORDER BY n DESC, search LIMIT 10

-- name: whole_rows_top
SELECT * FROM visits WHERE url LIKE '%abc%' ORDER BY ts LIMIT 10

-- name: needle
SELECT id, ts FROM visits WHERE size = 4242 AND device = 'tablet'

-- name: medians
SELECT town, MEDIAN(millis) AS m FROM visits GROUP BY town

-- name: gaps
SELECT device, COUNT(*) AS n FROM (SELECT device, millis, LAG(millis) OVER (PARTITION BY visitor ORDER BY ts) AS previous,
  RANK() OVER (PARTITION BY town ORDER BY size DESC) AS place FROM visits) WHERE previous > millis AND place > 5 GROUP BY device

-- name: latest_visit
SELECT device, COUNT(*) AS n FROM (SELECT device FROM visits QUALIFY ROW_NUMBER() OVER (PARTITION BY visitor ORDER BY ts DESC) = 1) GROUP BY device
