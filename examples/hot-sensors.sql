-- Sends each reading above 30 degrees to a topic of alarms for its sensor.
CREATE TABLE alarms (celsius DOUBLE, topic STRING METADATA)
WITH ('connector' = 'mqtt', 'address' = '${broker}', 'topic' = 'alarms/+', 'format' = 'json');

INSERT INTO alarms
SELECT celsius, 'alarms/' || split_part(_topic, '/', 2)
FROM mqtt('${broker}', 'sensors/+/heat', format => 'json', columns => 'celsius DOUBLE')
WHERE celsius > 30;
