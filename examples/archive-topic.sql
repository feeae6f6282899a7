-- Archives a topic of JSON as Parquet, in a folder for each day. kafka_value keeps each message whole, with any field that it gains later.
COPY (SELECT *, _raw AS kafka_value, _partition AS kafka_partition, _offset AS kafka_offset, _timestamp::DATE AS dt
      FROM kafka('${brokers}', 'clicks'))
TO 'archive' (format 'parquet', partition_by 'dt');
