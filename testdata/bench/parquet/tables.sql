-- Both engines read these.
CREATE VIEW countries AS SELECT * FROM '${DATA}/countries.parquet';
CREATE VIEW customers AS SELECT * FROM '${DATA}/customers.parquet';
CREATE VIEW sellers AS SELECT * FROM '${DATA}/sellers.parquet';
CREATE VIEW products AS SELECT * FROM '${DATA}/products.parquet';
CREATE VIEW offers AS SELECT * FROM '${DATA}/offers.parquet';
CREATE VIEW orders AS SELECT * FROM '${DATA}/orders.parquet';
CREATE VIEW items AS SELECT * FROM '${DATA}/items.parquet';
CREATE VIEW visits AS SELECT * FROM '${DATA}/visits.parquet';
