-- Copies each order of a work queue to the subscribers of a journal.
CREATE TABLE journal (id STRING) WITH ('connector' = 'nats', 'address' = '${sink}', 'subject' = 'journal', 'jetstream' = 'false', 'format' = 'raw');

INSERT INTO journal SELECT line FROM nats('${source}', 'orders', consumer => 'job', format => 'raw');
