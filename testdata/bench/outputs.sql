-- Ways out, in the form of queries.sql. ${OUT} is an empty folder.

-- name: to_csv
COPY (SELECT * FROM access) TO '${OUT}/access.csv'

-- name: to_jsonl
COPY (SELECT * FROM access) TO '${OUT}/access.jsonl'

-- name: to_parquet
COPY (SELECT * FROM access) TO '${OUT}/access.parquet'

-- name: sorted_to_parquet
COPY (SELECT * FROM access ORDER BY path, ts) TO '${OUT}/access.parquet'
