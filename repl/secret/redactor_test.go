package secret

import "testing"

func TestRedactorLeavesWhatEveryURLHas(t *testing.T) {
	env := map[string]string{
		"DB":   "postgresql://app:correct-horse@localhost:5432/shop",
		"HOOK": "http://127.0.0.1:36080/services/T0123456789",
		"FAR":  "https://k3y5ecret99.example.com/",
	}
	var r Redactor
	lookup := r.Watch(func(name string) (string, bool) { return env[name], true })
	for name := range env {
		lookup(name)
	}
	for message, want := range map[string]string{
		"change capture needs PostgreSQL 13":    "change capture needs PostgreSQL 13",
		"127.0.0.1:36222: connection refused":   "127.0.0.1:36222: connection refused",
		"cannot reach localhost:9092":           "cannot reach localhost:9092",
		"no table in " + env["DB"]:              "no table in ${env:DB}",
		"'postgresql://app:corr...' is no date": "'${env:DB}...' is no date",
		"GET 127.0.0.1:36080/services/T01":      "GET ${env:HOOK}",
		"lookup k3y5ecret99.example.com failed": "lookup ${env:FAR} failed",
	} {
		if got := r.Redact(message); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}

	env["WEAK"] = "nats://app:postgresql@localhost"
	if lookup("WEAK"); r.Redact("the password postgresql") != "the password ${env:WEAK}" {
		t.Error("a password shows, since another value has it as its scheme")
	}
}
