\dt
\d
\d items
\d+ hits
\dn
\di
SELECT * FROM items ORDER BY id;
\set status 500
SELECT n FROM hits WHERE status = :status;
\set VERBOSITY sqlstate
SELECT * FROM private;
BEGIN;
DECLARE changes CURSOR FOR SELECT * FROM ticks WHERE n > 0 EMIT CHANGES;
FETCH 1 FROM changes \gset first_
FETCH 1 FROM changes \gset second_
FETCH 1 FROM changes \gset third_
COMMIT;
SELECT :'first__op' AS first, :'second__op' AS second, :'third__op' AS third, :first_n = :second_n AND :third_n > :first_n AS grows;
