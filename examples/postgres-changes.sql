-- Keeps each customer's revenue in PostgreSQL, as orders and customers change there.
CREATE TABLE revenue (customer STRING, orders BIGINT, total DECIMAL(12, 2), PRIMARY KEY (customer) NOT ENFORCED)
WITH ('connector' = 'jdbc', 'url' = '${env:DATABASE_URL}', 'table-name' = 'revenue');

INSERT INTO revenue
SELECT c.name, count(*), sum(o.amount)
FROM postgres_cdc('${env:DATABASE_URL}', 'orders') o
JOIN postgres_cdc('${env:DATABASE_URL}', 'customers') c ON c.id = o.customer
GROUP BY c.name;
