-- DuckDB gives the same values.
CREATE TEMP VIEW app AS FROM 'app.jsonl';
.mode csv

SELECT msg[1:3], msg[:4], msg[-4:], msg[5:-5], msg[id:id+1], msg[-id:], msg[id], msg[-1], msg[3:0], msg[-99:2] FROM app;
SELECT tags[1:1], tags[2:], tags[:0], tags[-1:], tags[:id-1], tags[-1], tags[-5], items[-1].sku FROM app;
SELECT {'id': id, msg: msg}, struct_pack(a := id, b := tags), {'a': {'b': id}}.a.b, struct_extract(req,'path') FROM app;
SELECT MAP {'a': id, 'b': 2,} FROM app;
SELECT list_transform(tags, x -> upper(x) || id), list_transform(tags, lambda x, i: x || i) FROM app;
SELECT list_filter(items, x -> x.n > id), list_transform(items, lambda it: it.n * status) FROM app;
SELECT list_transform([1,2], x -> list_transform([10,20], y -> x + y + id)) FROM app;
SELECT list_filter([1,2,3], x -> list_contains([id, 3], x)), list_transform([1,2], x -> tags) FROM app;
SELECT list_reduce([1,2,id], (a, b) -> a * 10 + b), list_reduce(tags, lambda a, b: a || '-' || b, 's') FROM app;
SELECT list_reduce([5,6,7], (a,b,i) -> a + i * id), list_reduce([[1],[id]], (a,b) -> a || b) FROM app;
SELECT list_transform([doc], d -> (d->>'a')), list_transform([0,1], x -> CASE WHEN x > 5 THEN msg::int END) FROM app;
SELECT [x * id for x in [1,2,3] if x > 1], tags.list_transform(x -> x || '!').array_to_string('+') FROM app;
SELECT list_sum([id,null,2]), list_avg([id,2]), list_count([id,null]), list_min([id,2]), list_max(tags), list_first(tags) FROM app;
SELECT list_last(tags), list_aggregate(tags,'string_agg','-'), list_unique([id,1,null]), list_sum([1.5,id]) FROM app;
SELECT list_sort([id,null,2]), list_sort([id,null,2],'DESC'), list_reverse_sort([id,2]), list_reverse(tags) FROM app;
SELECT list_position(tags,'b'), list_contains(tags,'a'), list_contains(tags,msg), list_distinct([id,id,null]) FROM app;
SELECT list_concat(tags,['z']), list_append(tags,'z'), list_prepend('z',tags), flatten([tags,['z']]) FROM app;
SELECT list_has_all(tags,['a']), list_has_any(tags,['z']), list_intersect([id,null],[1,null]) FROM app;
SELECT id > any([1,2]), id >= all([1,2]), id = any([1,null]), id <> all([1,null]), id < all([3,null]), id not in [1,2] FROM app;
SELECT status, list_transform([1], x -> x + status + count(*)) FROM app GROUP BY status ORDER BY 1;
SELECT list_sum(list_transform(range(5000), x -> x * id)), len(list_filter(range(5000), x -> x % 3 = id)) FROM app;
SELECT list_transform([1], lambda x: x + id), list_transform([1], lambda x: x - id), list_transform([1], lambda id: id) FROM app;
SELECT a.id, b.id FROM app a JOIN app b ON len(list_filter([a.id, a.id + 1], lambda x: x = b.id)) > 0 ORDER BY ALL;
SELECT len(list_distinct(list_transform(range(50), lambda x: random()))), list_transform([1], lambda x: now() > '2020-01-01');
SELECT list_filter(split(msg, ' '), lambda w: w[1] = '/') FROM app;
SELECT list_transform([[1,2],null,[]], lambda l: list_sum(l)), list_transform(null, lambda x: 1), list_filter([1], lambda x: null);
SELECT list_transform([{'a':[1]},null], lambda r: r), list_filter([{'a':[1]},null,{'a':[2,3]}], lambda r: r.a[1] > 1)[1].a;
SELECT list_reduce(['a','b','c'], lambda s, x: s), list_reduce([1,null], lambda s, x: coalesce(x, s));
SELECT 'é日本'[2:], 'abc'[null:], [1,2][-9:9], [1,2,3][3:2];
SELECT {'a':1} = {'a':1}, {'a': null}.a, [{'a':1},{'a':2.5}][2].a;
-- A negative index counts from the end, whether or not it is a constant.
SELECT i, ['a', 'b', 'c'][i] AS element FROM range(-4, 2) AS t (i);
