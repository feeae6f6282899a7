package secret

import "testing"

func TestMask(t *testing.T) {
	for sql, want := range map[string]string{
		`WITH ('password' = 'it''s', 'user' = 'ann')`:       `WITH ('password' = '*****', 'user' = 'ann')`,
		`'properties.sasl.jaas.config'='x password="y";'`:   `'properties.sasl.jaas.config'='***************'`,
		`kafka('h', sasl_password => 'abc')`:                `kafka('h', sasl_password => '***')`,
		`nats('ann:abc@h:4222', 's'), nats('nats://abc@i')`: `nats('ann:***@h:4222', 's'), nats('nats://***@i')`,
		`'url' = 'postgresql://ann:p@ss@db:5432/x'`:         `'url' = 'postgresql://ann:****@db:5432/x'`,
		`'url' = 'jdbc:postgresql://db/x?password=abc&a=b'`: `'url' = 'jdbc:postgresql://db/x?password=***&a=b'`,
		`'properties.ssl.keystore.key' = 'abc'`:             `'properties.ssl.keystore.key' = '***'`,
		`'https://h/a?v=1&sig=ab', 'https://ab@h/c?id=1'`:   `'https://h/a?v=1&sig=**', 'https://**@h/c?id=1'`,
		`'postgresql://ann:a/b@h/c'`:                        `'postgresql://ann:***@h/c'`,
		`'postgresql://h:5432/c?user=a@b'`:                  `'postgresql://h:5432/c?user=a@b'`,
		`f('host=h password=abc user=ann')`:                 `f('host=h password=*** user=ann')`,
		`'s3://key:a/b@bucket/c'`:                           `'s3://key:***@bucket/c'`,
		`'url' = 'https://h/a?b', 'headers.Cookie' = 'c'`:   `'url' = 'https://h/***', 'headers.Cookie' = '*'`,
		`WITH (user = 'a)', password = 'it''s', token=123)`: `WITH (user = 'a)', password = '*****', token=***)`,
		`with ('password' = /* , */ "abc", 'secret' 'abc')`: `with ('password' = /* , */ "***", 'secret' '***')`,
		`kafka('h', password := abc) WHERE (token = 'the')`: `kafka('h', password := ***) WHERE (token = 'the')`,
		`WITH (URL = 'HTTP://h?key=abc', a = 'http://h/a')`: `WITH (URL = 'HTTP://h?*******', a = 'http://h/a')`,
		`WITH (password = ${env:PW}, topic = 'tokens')`:     `WITH (password = ${env:PW}, topic = 'tokens')`,
		`CREATE TABLE kafka (token STRING)`:                 `CREATE TABLE kafka (token STRING)`,
		`'password' = 'never closed`:                        `'password' = '************`,
		`'password' = '${env:PW}'`:                          `'password' = '${env:PW}'`,
		`SELECT token FROM t WHERE token = 'the'`:           `SELECT token FROM t WHERE token = 'the'`,
		`SELECT 1 FROM t WHERE token='the' OR token=other`:  `SELECT 1 FROM t WHERE token='the' OR token=other`,
	} {
		if got := Mask(sql); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
