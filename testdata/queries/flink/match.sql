-- The answers to these queries agree with those of Apache Flink 2.1.0.
.read tables.sql
SET 'batch-rows' = '3';

-- A funnel with a time limit.
SELECT * FROM app MATCH_RECOGNIZE (
  PARTITION BY uid ORDER BY ts
  MEASURES H.ts AS began, COUNT(S.screen) AS searches, B.url AS booked
  ONE ROW PER MATCH AFTER MATCH SKIP PAST LAST ROW
  PATTERN (H S* B) WITHIN INTERVAL '2' MINUTE
  DEFINE H AS H.screen = 'home', S AS S.screen = 'search', B AS B.screen = 'book') AS m;

-- Rising fares, overlapping.
SELECT * FROM rides MATCH_RECOGNIZE (
  PARTITION BY rider ORDER BY ts
  MEASURES A.id AS first_id, LAST(U.id) AS peak_id, D.id AS fall_id
  AFTER MATCH SKIP TO NEXT ROW
  PATTERN (A U+ D)
  DEFINE U AS U.fare > COALESCE(LAST(U.fare, 1), A.fare), D AS D.fare < LAST(U.fare));

-- A running sum in DEFINE.
SELECT * FROM rides MATCH_RECOGNIZE (
  ORDER BY ts MEASURES FIRST(A.id) AS first_id, SUM(A.km) AS km, B.id AS over_at
  AFTER MATCH SKIP TO LAST B PATTERN (A+ B) DEFINE A AS SUM(A.km) < 30);

-- A reluctant variable.
SELECT * FROM rides MATCH_RECOGNIZE (
  ORDER BY ts MEASURES A.id AS a, COUNT(X.id) AS skipped, B.id AS b
  AFTER MATCH SKIP PAST LAST ROW PATTERN (A X*? B) DEFINE A AS A.km < 4, B AS B.km > 10);

-- MATCH_ROWTIME feeds a window.
CREATE VIEW pairs AS SELECT * FROM app MATCH_RECOGNIZE (
  PARTITION BY uid ORDER BY ts MEASURES MATCH_ROWTIME() AS t AFTER MATCH SKIP PAST LAST ROW
  PATTERN (H S) DEFINE H AS screen = 'home', S AS screen = 'search');
SELECT window_start, COUNT(*) AS n FROM TABLE(TUMBLE(TABLE pairs, DESCRIPTOR(t), INTERVAL '5' MINUTE)) GROUP BY window_start, window_end;

-- Counted and optional variables.
SELECT * FROM app MATCH_RECOGNIZE (
  PARTITION BY uid ORDER BY ts MEASURES FIRST(S.url) AS first_search, LAST(H.ts) AS home, B.ts AS booked
  AFTER MATCH SKIP PAST LAST ROW PATTERN (H? S{1,2} B) DEFINE H AS screen = 'home', S AS screen = 'search', B AS screen = 'book');

-- A silence ends a run.
SELECT uid, n, m.last_seen FROM app MATCH_RECOGNIZE (
  PARTITION BY uid ORDER BY ts MEASURES COUNT(A.ts) AS n, LAST(A.ts) AS last_seen AFTER MATCH SKIP TO FIRST B
  PATTERN (A+? B) DEFINE B AS TIMESTAMPDIFF(SECOND, LAST(A.ts), B.ts) > 120) m;

-- A match over a filtered subquery, then grouped.
SELECT rider, COUNT(*) AS switches FROM (SELECT rider, driver, ts FROM rides WHERE driver IS NOT NULL) MATCH_RECOGNIZE (
  PARTITION BY rider ORDER BY ts MEASURES B.driver AS d AFTER MATCH SKIP TO LAST B PATTERN (A B) DEFINE B AS B.driver <> A.driver) GROUP BY rider;
