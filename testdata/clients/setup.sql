-- What the server has in the tests of its clients. Each client ends by subscribing to ticks.
CREATE TABLE items (id INT PRIMARY KEY, name STRING NOT NULL, price DECIMAL(10, 2), added TIMESTAMP_LTZ(3), tags ARRAY<STRING>);
INSERT INTO items VALUES
  (1, 'tea', 2.50, TIMESTAMP_LTZ '2026-03-01 08:00:00.250', ARRAY['hot', 'a "b"']),
  (2, 'jam', 4.00, TIMESTAMP_LTZ '2026-03-02 09:30:00', NULL);
CREATE MATERIALIZED VIEW hits AS SELECT status, count(*) AS n FROM tail('access.jsonl') GROUP BY status;
CREATE MATERIALIZED VIEW ticks AS SELECT count(*) AS n FROM generate(rate => 200);
CREATE VIEW private AS FROM 'access.jsonl';
