//go:build unix

package main

import "testing"

func TestCompareResults(t *testing.T) {
	for _, c := range []struct {
		name, ours, duckdb string
		equal              bool
	}{
		{"rows in another order", "{\"a\":1}\n{\"a\":2}\n", "{\"a\":2}\n{\"a\":1}\n", true},
		{"other column names", `{"n":1}`, `{"count_star()":1}`, true},
		{"numbers spelled otherwise", `{"a":1.0E10,"b":181.600}`, `{"a":"10000000000","b":181.6}`, true},
		{"times spelled otherwise", `{"ts":"2026-03-01 08:00:00.500"}`, `{"ts":"2026-03-01 08:00:00.5"}`, true},
		{"floats added in another order", `{"a":0.30000000000000004}`, `{"a":0.3}`, true},
		{"a mean to six decimals", `{"a":267.666667}`, `{"a":267.6666666666667}`, true},
		{"NaN", `{"a":"NaN"}`, `{"a":"NaN"}`, true},
		{"a quoted boolean", `{"a":false}`, `{"a":"false"}`, true},
		{"no rows", "", "{\n", true},

		{"the other boolean", `{"a":true}`, `{"a":"false"}`, false},
		{"a missing row", "{\"a\":1}\n", "{\"a\":1}\n{\"a\":1}\n", false},
		{"another row repeated", "{\"a\":1}\n{\"a\":1}\n{\"a\":2}\n", "{\"a\":1}\n{\"a\":2}\n{\"a\":2}\n", false},
		{"a missing column", `{"a":1}`, `{"a":1,"b":2}`, false},
		{"swapped columns", `{"a":1,"b":2}`, `{"b":2,"a":1}`, false},
		{"a large sum that is off by one", `{"a":100000000000001}`, `{"a":100000000000000}`, false},
		{"a wrong fraction", `{"a":0.300001}`, `{"a":0.3}`, false},
		{"a time that is off by a millisecond", `{"ts":"2026-03-01 08:00:00.001"}`, `{"ts":"2026-03-01 08:00:00"}`, false},
		{"NULL for zero", `{"a":null}`, `{"a":0}`, false},
		{"NULL for empty text", `{"a":null}`, `{"a":""}`, false},
		{"other text", `{"a":"x"}`, `{"a":"X"}`, false},
	} {
		if err := compareResults(parseResult(c.ours), parseResult(c.duckdb)); (err == nil) != c.equal {
			t.Errorf("%s: got %v", c.name, err)
		}
	}
}
