-- Copies each order to a journal, in Protobuf, and keeps their count.
CREATE TABLE journal (order_id BIGINT)
WITH ('connector' = 'nats', 'address' = '${env:SERVER}', 'subject' = 'journal', 'proto' = '${proto}', 'message' = 'Invoice');
CREATE TABLE counts (n BIGINT) WITH ('connector' = 'nats', 'address' = '${env:SERVER}', 'subject' = 'counts', 'format' = 'debezium-json');
CREATE VIEW orders AS SELECT id FROM nats('${env:SERVER}', 'orders.paid', proto => '${proto}', message => 'Order');

EXECUTE STATEMENT SET BEGIN
INSERT INTO journal SELECT id FROM orders;
INSERT INTO counts SELECT count(*) FROM orders;
END;
