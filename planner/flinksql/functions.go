package flinksql

import (
	"strings"

	"github.com/streamsql/streamsql/planner/plan"
)

// functions says how each scalar function is written in Flink, or why it cannot be. A nil translation
// marks a function that binding rewrites to others, so that no plan calls it.
func functions() map[string]translation {
	table := map[string]translation{}
	for _, entry := range []struct {
		names string
		write translation
	}{
		// Calls that only binding makes.
		{"cast", convert},
		{"field", field},
		{"saturated", castResult(template("$0"))},
		{"current_watermark", currentWatermark},

		// Comparison and logic.
		{"=, <>, <, <=, >, >=, is distinct from, is not distinct from", compare},
		{"in", in},
		{"greatest, least", sameName},
		{"not", not},
		{"is null", operation(plan.PrecComparison, "#0 IS NULL")},
		{"is true", operation(plan.PrecComparison, "#0 IS TRUE")},
		{"is false", operation(plan.PrecComparison, "#0 IS FALSE")},
		{"between, between symmetric, and, or, coalesce, ifnull, if, nullif, typeof", nil},

		// Numbers.
		{"+, -, *, /", arithmetic},
		{"div", wholeDivision},
		{"%", remainder},
		{"abs, power, sqrt, exp, ln, log10, log2, log, sin, cos, tan, cot, asin, acos, atan, sinh, cosh, tanh, degrees, radians, atan2", sameName},
		{"sign", castResult(sameName)},
		{"round, truncate", rounding},
		{"floor, ceil", floorOrCeil},
		{"cbrt", refused("Flink lacks it; POWER(x, 1e0 / 3) comes close")},
		{"isnan", operation(plan.PrecComparison, "CAST($0 AS STRING) = 'NaN'")},
		{"isinf", operation(plan.PrecComparison, "CAST($0 AS STRING) LIKE '%Infinity'")},
		{"isfinite", operation(plan.PrecComparison, "CAST($0 AS STRING) NOT IN ('NaN', 'Infinity', '-Infinity')")},
		{"width_bucket", refused("Flink lacks it; FLOOR(count * (x - from) / (to - from)) + 1 is the same within the bounds")},
		{"rand", random},
		{"rand_integer", castResult(template("FLOOR(#0 * #1)"))},
		{"&, |, xor, <<, >>", refused("Flink has no operators on bits")},
		{"pi, e", nil},

		// Strings.
		{"||", ofText(operation(plan.PrecSum, "#0 || #1"))},
		{"concat, concat_ws, upper, lower, ltrim, rtrim, replace, translate, reverse, char_length, startswith, endswith, split", sameName},
		{"left, right, repeat, lpad, rpad, substring, split_index", withIntArgs},
		{"trim", template("BTRIM($0, $1)")},
		{"overlay", overlay},
		{"printf", printf},
		{"format, format_bytes, bar", refused("Flink lacks it; use PRINTF")},
		{"to_char", refused("Flink lacks it; use DATE_FORMAT or PRINTF")},
		{"levenshtein", refused("Flink lacks it")},
		{"parse_filename", template(`REGEXP_EXTRACT($0, '([^/\\]*)\z', 1)`)},
		{"octet_length", castResult(template("CHAR_LENGTH(TRIM(TRAILING '=' FROM TO_BASE64($0))) * 3 / 4"))},
		{"position", position},
		{"contains", operation(plan.PrecComparison, "POSITION(#1 IN #0) > 0")},
		{"split_part", splitPart},
		{"chr, is_alpha, is_digit", sameName},
		{"initcap, ascii", refused("Flink's is wrong beyond ASCII")},
		{"elt, length, instr, is_decimal", nil},

		// Patterns.
		{"like", like},
		{"similar to", similar},
		{"regexp, regexp_extract, regexp_extract_all, regexp_replace, regexp_count, regexp_instr", byRegex},
		{"regexp_split_to_array", regexSplit},
		{"regexp_match", refused("Flink lacks it; take each group with REGEXP_EXTRACT")},
		{"regexp_escape", refused("Flink lacks it")},
		{"ilike, ~, ~*, regexp_full_match", nil},

		// Encodings and addresses.
		{"to_base64, from_base64, unhex, bin, uuid, url_encode, url_decode", sameName},
		{"parse_url", parseURL},
		{"encode, decode", encodeOrDecode},
		{"hex, md5, sha1, sha224, sha256, sha384, sha512", ofText(sameName)},
		{"ip_in_cidr", refused("Flink has nothing that reads addresses")},
		{"sha2", nil},

		// Times.
		{"now, proctime", template("CURRENT_ROW_TIMESTAMP()")},
		{"extract", extract},
		{"time_bucket", timeBucket},
		{"timestampdiff", timeDifference},
		{"last_day", template("CAST(TIMESTAMPADD(DAY, -1, TIMESTAMPADD(MONTH, 1, FLOOR($0 TO MONTH))) AS DATE)")},
		{"localtimestamp, current_date, current_time, localtime, date_trunc, timestampadd, overlaps, convert_tz", nil},
		{"year, quarter, month, week, day, dayofmonth, dayofyear, dayofweek, hour, minute, second", nil},
		{"isodow, isoyear, dayname, monthname, date, date_add, date_diff, epoch_ns, make_timestamp_ms, make_timestamptz", nil},
		{"to_days, to_hours, to_minutes, to_seconds, to_milliseconds, to_microseconds", nil},
		{"date_bin", refused("give it a timestamp in UTC, and a constant width and origin")},
		{"make_date, make_time, make_timestamp, make_timestamp_ns", refused("Flink lacks it; use TO_DATE, TO_TIMESTAMP or TO_TIMESTAMP_LTZ")},
		{"epoch_us", func(c call) sql { return c.cast(c.micros(0), c.Type) }},
		{"date_format", dateFormat},
		{"strftime", strftime},
		{"strptime, try_strptime", strptime},
		{"to_timestamp", readTimestamp},
		{"to_date", readDate},
		{"to_timestamp_ltz", toInstant},
		{"unix_timestamp", readSeconds},
		{"from_unixtime", template("FROM_UNIXTIME(CAST(FLOOR($0) AS BIGINT), $1)")},
		{"epoch", epoch},
		{"epoch_ms", epochMillis},
		{"timezone", refused("Flink reads an instant only on the session's clock; set time-zone to UTC")},
		{"to_utc_timestamp, from_utc_timestamp", changeZone},

		// Arrays, maps and rows.
		{"array", array},
		{"[]", subscript},
		{"cardinality, element, array_contains, array_position, array_min, array_max, array_concat, array_remove", sameName},
		{"array_reverse, array_sort, array_distinct, map_keys, map_values, map_entries", sameName},
		{"array_slice", withIntArgs},
		{"array_intersect", template("ARRAY_DISTINCT(ARRAY_INTERSECT($0, $1))")},
		{"array_except", template("ARRAY_EXCEPT(ARRAY_DISTINCT($0), $1)")},
		{"array_join", arrayJoin},
		{"array_range", refused("Flink can count from 0 to n only within UNNEST")},
		{"range, generate_series, series_element", refused("Flink has no series, so only a short one with constant bounds can be written out")},
		{"map_from_arrays", mapOf},
		{"str_to_map", textToMap},
		{"row", func(c call) sql { return c.cast(atomic("ROW("+c.list(c.Args)+")"), c.Type) }},
		{"array_append, array_prepend, array_union, map, map_union", nil},
		{"array_length, map_contains, named_struct", nil},

		// Lists and lambdas.
		{"list_transform, list_filter, list_reduce", refused("Flink has no lambdas; use UNNEST")},
		{"try", refused("Flink has only TRY_CAST")},
		{"flatten", refused("Flink lacks it; use UNNEST")},
		{"list_slice, list_contains, list_position, list_has_any, list_has_all, any of, all of, list_concat, list_append, list_prepend", nil},
		{"list_sort, list_reverse_sort, list_distinct, list_intersect, list_count, list_unique, list_sum, list_avg, list_first, list_last, list_aggregate", nil},

		// JSON.
		{"json_extract_string", jsonExtractString},
		{"json_extract, to_jsonb", refused("Flink cannot give a scalar as JSON; end with ->>, or use JSON_QUERY or JSON_STRING")},
		{"json_type, json_typeof, json_array_length, json_keys, @>, ?", refused("Flink lacks it")},
		{"json_extract_path, json_extract_path_text, json_valid, json_build_object, json_build_array", nil},
		{"json_value", jsonValue},
		{"json_query", noted("Flink's JSON_QUERY may put the keys of an object in another order.", jsonQuery)},
		{"json_elements", template("JSON_QUERY($0, '$$' RETURNING ARRAY<STRING>)")},
		{"json_exists", jsonExists},
		{"is json", func(c call) sql {
			return sql{c.fill("#0 IS JSON ").text + strings.ToUpper(c.stringConstant(1, "kind")), plan.PrecComparison}
		}},
		{"json_object", jsonObject},
		{"json_array", jsonArray},
		{"json", refused("Flink takes it only within JSON_OBJECT or JSON_ARRAY")},
		{"json_string, json_unquote", sameName},
		{"json_quote", template("CASE WHEN #0 IS NOT NULL THEN JSON_STRING($0) END")},
	} {
		for name := range strings.SplitSeq(entry.names, ", ") {
			table[name] = entry.write
		}
	}
	return table
}
