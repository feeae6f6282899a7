-- DuckDB gives the same values.
CREATE TEMP VIEW app AS FROM 'app.jsonl';
.mode csv

SELECT doc->'a', doc->'a'->'b', doc->'a'->>'b', doc->>'l', doc->'l'->>1, doc->'l'->-1, doc->'l'->>-2 FROM app;
SELECT doc->>'$.a.b', doc->>'/l/0', doc->>'$.l[#-2]', doc->>'$.l[*]', json_extract(doc,'$.l[*]') FROM app;
SELECT doc->'l'->>id FROM app;
SELECT (doc->'a'->'b')::int + 1, (doc->'a'->>'b')::int, doc::json->>'a' FROM app;
SELECT (doc->'a'->'b') = 7, (doc->'a'->>'b') = 8 FROM app;
SELECT req->'h', req->'path', req->>'path', req->'h'->>'ua', items->0->>'sku', items->-1->'n', tags->>1, req->>'$.h.ua' FROM app;
SELECT items->>'$[*].sku' FROM app;
SELECT json_extract_string(doc, ['$.a.b','l']), json_extract_path_text(doc,'a'), json_extract_path(doc,'$.a') FROM app;
SELECT json_valid(doc), json_valid(msg), json_keys(doc), json_keys(req), json_type(doc,'l'), json_type(doc,'$.a.b') FROM app;
SELECT json_array_length(doc,'l'), json_array_length(tags) FROM app;
SELECT to_json(req), req::json, tags::json, to_json(msg), json_object('k', doc->'a') FROM app;
SELECT try_cast(msg as json), try_cast(msg as int[]), '[1,2]'::int[] FROM app;
SELECT (doc::json)['a']['b'] FROM app;
SELECT (doc->'a'->>'b') AS b, count(*) FROM app GROUP BY 1 ORDER BY 1 NULLS FIRST;
SELECT id FROM app WHERE req->>'path' LIKE '/u/%' AND (doc->'l') IS NOT NULL;
SELECT json_type(' 1 '), json_keys(' {"a":1}'), '[1] '->>'$', json_array_length('[]');
SELECT (doc->'l')::json[], (doc->'l')::varchar[], (doc->'a')::map(varchar, int) FROM app;

-- These are PostgreSQL's, or more than either takes.
SELECT jsonb_array_elements_text(doc->'l'), json_object_keys(doc) FROM app;
SELECT doc #> '{a,b}', doc #>> '{l,1}', req #>> '{h,ua}', items #>> '{0,sku}', doc @> '{"a":{"b":7}}', doc ? 'l' FROM app;
SELECT tags ? 'a', req ? 'path', doc->'a'->>'b'::int > 7, doc->'a'->>'b' > 7 FROM app;
SELECT doc::json::struct(a struct(b int), l varchar[]) FROM app;
SELECT json_extract_string(MAP {'a': [1, 2]}, '$.a[1]'), {'mixed': '{"a": 1}'}->'mixed'->>'a', {'mixed': 'text'}->'mixed'->>'a' AS none;
