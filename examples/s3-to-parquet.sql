-- Turns the JSON logs that arrive under a prefix into Parquet, in a folder for each day.
COPY (SELECT ts, path, status, ts::DATE AS dt
      FROM tail('s3://${bucket}/logs/', format => 'json', columns => 'ts TIMESTAMP, path STRING, status INT'))
TO 's3://${bucket}/requests/' (format 'parquet', partition_by 'dt');
