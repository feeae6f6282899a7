-- DuckDB gives the same values.
CREATE TEMP VIEW app AS FROM 'app.jsonl';
.mode csv

SELECT regexp_replace(msg,'(\w+) (\S+)','\2 \1',''), regexp_replace(msg,'t','_','gi') FROM app;
SELECT regexp_replace(msg,'\d+','<\0>','g'), regexp_replace(msg,'/','-','c') FROM app;
SELECT regexp_matches(msg,'timeout','i'), regexp_full_match(msg,'get.*','i') FROM app;
SELECT regexp_extract(msg,'(\w+) (/\S*)',['verb','path']), regexp_extract(msg,'(t\w+)',1,'i') FROM app;
SELECT regexp_extract_all(msg,'(t)',1,'i') FROM app;
SELECT status // 100, -status // 100, 2 * status // 3 * 2 FROM app;
SELECT ts::timestamp at time zone 'Asia/Tokyo' = ts::timestamp - interval 9 hour FROM app;
SELECT hour((ts::timestamp at time zone 'UTC') at time zone 'America/New_York') FROM app;
SELECT epoch_ms('12ms'::interval), epoch(interval '1h30m'), epoch(time_bucket('10 seconds', ts)) FROM app;
SELECT ts > now() - '5 minutes'::interval, epoch(ts + '1 month'::interval), epoch('1 day 02:00:00'::interval) FROM app;
SELECT epoch('1.5 hours ago'::interval) FROM app;
SELECT try(msg->>'a'), try(10 // (id - 1)), try(coalesce(msg::int, 5)) FROM app;
SELECT status = any([200, 404]), status <> all(array[200, 404]), 'a' in tags, tags @> ['a'], tags && ['a', 'z'] FROM app;
SELECT msg isnull, msg notnull, status ^ 2, status ** 2, status & 4, status | 1, status >> 2, status << 2 FROM app;
SELECT msg ^@ 'GET', msg ~~ 'GET%', msg !~~* 'get%', 1_000 + id, length(E'a\tb'), $$it's$$ FROM app;
SELECT msg.lower().split(' ')[1], substring(msg for 3), req['path'], array_length(tags, 1) FROM app;
SELECT map_contains(map {'a': 1}, 'a') FROM app;
SELECT ts::date - 7, ts::date + id::int, epoch('5 minutes'::interval * id), coalesce(msg, '-',) FROM app;

-- These are PostgreSQL's, or more than either takes.
SELECT msg ~ '\d+ms', msg !~ '^GET', msg ~* 'timeout', msg !~* 'x', msg ilike any (['%get%','%x%']) FROM app;
SELECT msg not like all (['GET%']), substring(msg from '(\d+)ms') FROM app;
SELECT dur::interval, dur > interval '1s', ts - '5 minutes', '-1h30m'::interval, '-1 02:00:00.5'::interval FROM app;
SELECT '1500ns'::interval FROM app;
SELECT E'a\nb' ~ 'a.b' AS dot, regexp_match('a1', '(x)?(\d)') AS groups, regexp_replace('a1b2', '\d', '[\&]', '') AS first, 7.5 // 2;
SELECT sum(dur::interval), avg(dur::interval) FROM app WHERE dur > INTERVAL '1ms';
SELECT count(*) FROM TUMBLE(TABLE app, DESCRIPTOR(ts), '1 minute') GROUP BY window_start;
SET 'time-zone' = 'Europe/Paris';
SELECT ts AT TIME ZONE 'Asia/Tokyo' AS wall, TIMESTAMP '2026-10-25 10:30:00' AT TIME ZONE 'Asia/Tokyo' AS instant FROM app;
-- A literal and a cast give a sign the same reach.
SELECT epoch(INTERVAL '-1h30m') AS a, epoch('-1h30m'::INTERVAL) AS b, epoch(INTERVAL '-1 hour 30 minutes') AS c, epoch('-1 hour 30 minutes'::INTERVAL) AS d, epoch(INTERVAL '-1h+30m15s') AS e, epoch('-1h+30m15s'::INTERVAL) AS f;
