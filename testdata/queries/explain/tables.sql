CREATE TABLE bids (item INT, bidder INT, price INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '4' SECOND)
WITH ('connector' = 'datagen');

CREATE TABLE items (id INT, name STRING, ts TIMESTAMP(3), expires TIMESTAMP(3), WATERMARK FOR ts AS ts)
WITH ('connector' = 'datagen');

CREATE TABLE clicks (who STRING, page STRING, ts TIMESTAMP(3), pt AS PROCTIME()) WITH ('connector' = 'datagen');

CREATE TABLE rates (item INT PRIMARY KEY NOT ENFORCED, rate INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts)
WITH ('connector' = 'datagen');

CREATE TABLE people (id INT, city STRING) WITH ('connector' = 'datagen', 'number-of-rows' = '10');
