package secret

import "testing"

func TestSpelledOut(t *testing.T) {
	for sql, want := range map[string]string{
		`WITH ('password' = 'hunter2')`:                                                    "hunter2",
		`kafka('h:9092', 't', sasl_password => 'hunter2')`:                                 "hunter2",
		`WITH ('url' = 'postgresql://ann:hunter2@db/x')`:                                   "hunter2",
		`WITH ('url' = 'jdbc:postgresql://db/x?user=ann&password=hunter2')`:                "hunter2",
		`WITH ('headers.Authorization' = 'Bearer abc')`:                                    "Bearer abc",
		`WITH ('url' = 'https://hooks.example/services/T0/B0/XXXXXXXXXXXXXXXXXXXXXXXX')`:   "services/T0/B0/XXXXXXXXXXXXXXXXXXXXXXXX",
		`WITH ('url' = 'https://example.com/ping/0f8fad5b-d9cb-469f-a165-70867728950e')`:   "ping/0f8fad5b-d9cb-469f-a165-70867728950e",
		`WITH ('url' = 'http://localhost/in?token=abc')`:                                   "abc",
		`WITH ('password' = '${env:P}', 'headers.Authorization' = 'Bearer ${env:T}')`:      "",
		`WITH ('url' = 'postgresql://ann:${env:P}@db/x', 'password' = '')`:                 "",
		`WITH ('url' = 'http://localhost:8080/api/v1/ingest')`:                             "",
		`WITH ('headers.Content-Type' = 'text/csv', 'auth.credentials-source' = 'BASIC')`:  "",
		`WITH ('sasl.jaas.config' = 'M username="${env:U}" password="x";')`:                `M username="${env:U}" password="x";`,
		`WITH ('sasl.jaas.config' = 'M username="ann" password="${env:P}";')`:              "",
		`WITH ('url' = 'https://h.example/XXXXXXXXXXXXXXXXXXXXXXXX?to=${env:T}')`:          "XXXXXXXXXXXXXXXXXXXXXXXX?to=${env:T}",
		`WITH ('url' = 'https://h.example/${env:THE_LONG_NAME_OF_THE_HOOKS_KEY}')`:         "",
		`WITH ('url' = 'postgresql://${env:U}:hunter2@db/x')`:                              "hunter2",
		`WITH ('url' = 'postgresql://${env:LOGIN}@db/x')`:                                  "",
		`WITH ('password' = 'abc${env:X}')`:                                                "abc${env:X}",
		`WITH ('password' = '${env:X} horse ${env:Y}')`:                                    "${env:X} horse ${env:Y}",
		`WITH ('headers.A' = '${env:A}', 'password' = 'correct ${env:X}')`:                 "correct ${env:X}",
		`WITH ('url' = 'postgresql://ann:${env:P}2@db/x')`:                                 "${env:P}2",
		`WITH ('url' = 'jdbc:postgresql://db/x?password=abc${env:P}')`:                     "abc${env:P}",
		`WITH ('headers.Authorization' = 'Bearer abc${env:T}')`:                            "Bearer abc${env:T}",
		`WITH ('basic-auth.user-info' = '${env:U}:hunter2')`:                               "${env:U}:hunter2",
		`WITH ('sasl.jaas.config' = 'M username="ann" password="a b${env:P}";')`:           `M username="ann" password="a b${env:P}";`,
		`WITH ('basic-auth.user-info' = 'ann:${env:P}', 'headers.Cookie' = 'id=${env:S}')`: "",
		`CREATE TABLE users (password STRING, token STRING)`:                               "",
		`CREATE VIEW v AS WITH x AS (SELECT a, token FROM t WHERE token = 'b') FROM x`:     "",
	} {
		if from, to, found := SpelledOut(sql); sql[from:to] != want || found != (want != "") {
			t.Errorf("%s: got %q, want %q", sql, sql[from:to], want)
		}
	}
}
