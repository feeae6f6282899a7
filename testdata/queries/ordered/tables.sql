CREATE TABLE trades (id INT, sym STRING, px INT, qty INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '2' SECOND)
WITH ('connector' = 'filesystem', 'path' = 'trades.csv', 'format' = 'csv', 'csv.null-literal' = '');

CREATE TABLE fees (sym STRING, fee INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '2' SECOND, PRIMARY KEY (sym) NOT ENFORCED)
WITH ('connector' = 'filesystem', 'path' = 'fees.csv', 'format' = 'csv');
