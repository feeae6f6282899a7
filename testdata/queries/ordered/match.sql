-- Apache Flink gives the same answers.
.read tables.sql

-- A greedy variable gives up no row that it can take.
SELECT * FROM trades MATCH_RECOGNIZE (
  PARTITION BY sym ORDER BY ts
  MEASURES FIRST(A.id) AS a, COUNT(B.id) AS bs, C.id AS c
  AFTER MATCH SKIP PAST LAST ROW
  PATTERN (A B* C) DEFINE A AS A.px > 4, B AS B.px < 8, C AS C.px > 5);

-- A reluctant one takes as few as it can.
SELECT * FROM trades MATCH_RECOGNIZE (
  PARTITION BY sym ORDER BY ts
  MEASURES FIRST(A.id) AS a, COUNT(B.id) AS bs, C.id AS c
  AFTER MATCH SKIP PAST LAST ROW
  PATTERN (A B*? C) DEFINE A AS A.px > 4, B AS B.px < 8, C AS C.px > 5);

-- An optional one is left out if the match then ends sooner.
SELECT * FROM trades MATCH_RECOGNIZE (
  PARTITION BY sym ORDER BY ts
  MEASURES FIRST(A.id) AS a, COUNT(B.id) AS bs, C.id AS c
  AFTER MATCH SKIP PAST LAST ROW
  PATTERN (A B? C) DEFINE A AS A.px > 4, B AS B.px < 8, C AS C.px > 5);

-- A greedy range does not stop short of a row that fits it.
SELECT * FROM trades MATCH_RECOGNIZE (
  PARTITION BY sym ORDER BY ts
  MEASURES FIRST(A.id) AS a, COUNT(B.id) AS bs, C.id AS c
  AFTER MATCH SKIP TO NEXT ROW
  PATTERN (A B{1,2} C) DEFINE A AS A.px > 4, B AS B.px < 8, C AS C.px > 5);

-- A reluctant range.
SELECT * FROM trades MATCH_RECOGNIZE (
  PARTITION BY sym ORDER BY ts
  MEASURES FIRST(A.id) AS a, COUNT(B.id) AS bs, C.id AS c
  AFTER MATCH SKIP TO NEXT ROW
  PATTERN (A B{1,3}? C) DEFINE A AS A.px > 4, B AS B.px < 8, C AS C.px > 5);

-- An exact count.
SELECT * FROM trades MATCH_RECOGNIZE (
  PARTITION BY sym ORDER BY ts
  MEASURES FIRST(A.id) AS a, COUNT(B.id) AS bs, C.id AS c
  AFTER MATCH SKIP TO NEXT ROW
  PATTERN (A B{2} C) DEFINE A AS A.px > 4, B AS B.px < 8, C AS C.px > 5);

-- At least two.
SELECT * FROM trades MATCH_RECOGNIZE (
  PARTITION BY sym ORDER BY ts
  MEASURES FIRST(A.id) AS a, COUNT(B.id) AS bs, C.id AS c
  AFTER MATCH SKIP TO FIRST B
  PATTERN (A B{2,} C) DEFINE A AS A.px > 4, B AS B.px < 8, C AS C.px > 5);

-- An optional variable at the end is never waited for.
SELECT * FROM trades MATCH_RECOGNIZE (
  PARTITION BY sym ORDER BY ts
  MEASURES A.id AS a, B.id AS b
  AFTER MATCH SKIP PAST LAST ROW
  PATTERN (A B?) DEFINE A AS A.px > 6, B AS B.px < 5);

-- Optional at the start.
SELECT * FROM trades MATCH_RECOGNIZE (
  PARTITION BY sym ORDER BY ts
  MEASURES FIRST(A.id) AS a, COUNT(B.id) AS bs, C.id AS c
  AFTER MATCH SKIP TO LAST C
  PATTERN (A* B+ C) DEFINE A AS A.px < 3, B AS B.px < 7, C AS C.px >= 7);

-- The last row comes less than WITHIN after the first.
SELECT * FROM trades MATCH_RECOGNIZE (
  PARTITION BY sym ORDER BY ts
  MEASURES A.id AS a, A.ts AS began, MATCH_ROWTIME() AS ended
  AFTER MATCH SKIP TO NEXT ROW
  PATTERN (A B*? C) WITHIN INTERVAL '5' SECOND DEFINE A AS A.px < 5, C AS C.px > 6);

-- Aggregates in DEFINE include the row in question.
SELECT * FROM trades MATCH_RECOGNIZE (
  PARTITION BY sym ORDER BY ts
  MEASURES FIRST(A.id) AS a, SUM(A.px) AS total, MAX(px) AS high, SUM(A.qty) AS qty, COUNT(*) AS n
  AFTER MATCH SKIP PAST LAST ROW
  PATTERN (A+ B) DEFINE A AS SUM(A.px) < 15);

-- Offsets.
SELECT * FROM trades MATCH_RECOGNIZE (
  PARTITION BY sym ORDER BY ts
  MEASURES A.id AS a, FIRST(B.px, 1) AS second_b, LAST(B.px, 1) AS last_but_one, LAST(px, 2) AS third_last, C.id AS c
  AFTER MATCH SKIP TO LAST B
  PATTERN (A B+ C) DEFINE B AS LAST(B.px, 1) IS NULL AND B.px < A.px OR B.px < LAST(B.px, 1), C AS C.px >= LAST(B.px));

-- Rows that two reluctant variables could take go to the earlier.
SELECT * FROM trades MATCH_RECOGNIZE (
  PARTITION BY sym ORDER BY ts
  MEASURES FIRST(A.id) AS a, COUNT(B.id) AS bs, C.id AS c
  AFTER MATCH SKIP PAST LAST ROW
  PATTERN (A+? B+? C) DEFINE A AS A.px < 8, B AS B.px < 8, C AS C.px >= 8);

-- An earlier start wins, even if a later one is complete first.
SELECT * FROM trades MATCH_RECOGNIZE (
  PARTITION BY sym ORDER BY ts
  MEASURES FIRST(A.id) AS a, COUNT(B.id) AS bs, C.id AS c
  AFTER MATCH SKIP PAST LAST ROW
  PATTERN (A B+ C) DEFINE B AS B.px < A.px, C AS C.px >= A.px);
