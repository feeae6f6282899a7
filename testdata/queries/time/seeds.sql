-- A constant seed gives each row the same number, however the rows are batched.
CREATE VIEW drawn AS SELECT n, part, RAND_INTEGER(7, 1000) AS r FROM generate(rows => 2), UNNEST(ARRAY['x', 'y']) AS part;
SELECT * FROM drawn;
SET 'batch-rows' = '1';
SELECT * FROM drawn;
RESET 'batch-rows';
SELECT ROUND(COUNT(*) / 20000, 1) AS sampled FROM generate(rows => 20000) WHERE RAND(1) < 0.3;
