-- Turns each order into an invoice, both in Protobuf, on a subject for its country.
CREATE TABLE invoices (order_id BIGINT, cents BIGINT, subject STRING METADATA)
WITH ('connector' = 'nats', 'address' = '${server}', 'subject' = 'invoices.*',
      'format' = 'protobuf', 'proto' = 'examples/order.proto', 'message' = 'shop.Invoice');

INSERT INTO invoices
SELECT id, list_sum(list_transform(lines, line -> line.cents)), 'invoices.' || country
FROM nats('${server}', 'orders', proto => 'examples/order.proto', message => 'shop.Order');
