-- Copies each order to a journal.
CREATE TABLE journal (id STRING) WITH ('connector' = 'mqtt', 'address' = '${env:SERVER}', 'topic' = 'journal', 'format' = 'raw');

INSERT INTO journal SELECT line FROM mqtt('${env:SERVER}', 'orders', format => 'raw');
