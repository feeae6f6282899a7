-- The last three are endless, so a query must build all the state that later rows would need.
CREATE VIEW countries AS SELECT * FROM '${DATA}/countries.parquet';
CREATE VIEW customers AS SELECT * FROM '${DATA}/customers.parquet';
CREATE VIEW sellers AS SELECT * FROM '${DATA}/sellers.parquet';
CREATE VIEW products AS SELECT * FROM '${DATA}/products.parquet';
CREATE VIEW offers AS SELECT * FROM '${DATA}/offers.parquet';
CREATE VIEW orders AS SELECT * FROM tail('${DATA}/orders.parquet');
CREATE VIEW items AS SELECT * FROM tail('${DATA}/items.parquet');
CREATE VIEW visits AS SELECT * FROM tail('${DATA}/visits.parquet');
