package cluster

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"regexp"
	"strings"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/option"
)

var (
	protocol = option.Enum(option.Spec{
		Name: "properties.security.protocol", Aliases: []string{"security_protocol"},
		Doc: "The default is SASL_SSL if you give a password, SSL if you give a certificate, and otherwise PLAINTEXT.",
	}, "PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL")
	mechanism = option.Enum(option.Spec{
		Name: "properties.sasl.mechanism", Aliases: []string{"sasl_mechanism"}, Default: "PLAIN", Doc: "The SASL mechanism that is used to log in.",
	}, "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512")
	username = option.Text(option.Spec{Name: "properties.sasl.username", Aliases: []string{"username"}, Secret: true, Doc: "The SASL user."})
	password = option.Text(option.Spec{Name: "properties.sasl.password", Aliases: []string{"password"}, Secret: true, Doc: "The user's password."})
	jaas     = option.New(option.Spec{Name: "properties.sasl.jaas.config", Secret: true, Doc: "The user and the password in the JAAS form that Flink uses."},
		`a login module with username="…" password="…"`, parseJAAS)

	trustFile = option.Text(option.Spec{
		Name: "properties.ssl.truststore.location", Aliases: []string{"ca_file"}, Doc: "A PEM file of the certificate authorities to trust, instead of the system's.",
	})
	trustText = option.Text(option.Spec{Name: "properties.ssl.truststore.certificates", Doc: "The certificate authorities to trust, as PEM text instead of a file."})
	trustType = option.Enum(option.Spec{Name: "properties.ssl.truststore.type", Doc: "Only PEM is supported, and not Java's JKS or PKCS12 stores."}, "PEM")
	keyFile   = option.Text(option.Spec{
		Name: "properties.ssl.keystore.location", Aliases: []string{"key_file"}, Doc: "A PEM file with the client's certificates and its unencrypted key.",
	})
	chainText = option.Text(option.Spec{Name: "properties.ssl.keystore.certificate.chain", Doc: "The client's certificates, as PEM text instead of a file."})
	keyText   = option.Text(option.Spec{Name: "properties.ssl.keystore.key", Secret: true, Doc: "The client's key, as PEM text instead of a file."})
	keyType   = option.Enum(option.Spec{Name: "properties.ssl.keystore.type", Doc: "Only PEM is supported, and not Java's JKS or PKCS12 stores."}, "PEM")
	hostCheck = option.Enum(option.Spec{Name: "properties.ssl.endpoint.identification.algorithm", Doc: "The broker's host name is always verified."}, "https")
)

func saslOptions() []option.Spec {
	return []option.Spec{mechanism.Spec, username.Spec, password.Spec, jaas.Spec}
}

func tlsOptions() []option.Spec {
	return []option.Spec{trustFile.Spec, trustText.Spec, trustType.Spec, keyFile.Spec, chainText.Spec, keyText.Spec, keyType.Spec, hostCheck.Spec}
}

func securityOptions() []option.Spec {
	return append(append([]option.Spec{protocol.Spec}, saslOptions()...), tlsOptions()...)
}

type login struct{ user, password string }

var jaasSetting = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(\w+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^\s;]+))`)
})

func parseJAAS(text string) (login, bool) {
	settings, unescape := map[string]string{}, strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\'`, `'`)
	for _, found := range jaasSetting().FindAllStringSubmatch(text, -1) {
		settings[found[1]] = unescape.Replace(cmp.Or(found[2:]...))
	}
	l := login{settings["username"], settings["password"]}
	return l, len(settings) == 2 && l.user != "" && l.password != ""
}

// security is how a connection is encrypted, and who makes it.
type security struct {
	login
	tls    bool
	values option.Values
	dir    string
}

func securityOf(v option.Values, dir string) (security, error) {
	s := security{login: cmp.Or(jaas.Of(v), login{username.Of(v), password.Of(v)}), values: v, dir: dir}
	ofSASL, logsIn := firstGiven(v, saslOptions())
	ofTLS, certified := firstGiven(v, tlsOptions())
	name := protocol.Of(v)
	s.tls = strings.HasSuffix(name, "SSL") || name == "" && (logsIn || certified)
	switch usesSASL := strings.HasPrefix(name, "SASL") || name == "" && logsIn; {
	case logsIn && !usesSASL:
		return s, ofSASL.Errorf(v, "needs the security protocol SASL_SSL or SASL_PLAINTEXT")
	case certified && !s.tls:
		return s, ofTLS.Errorf(v, "needs the security protocol SSL or SASL_SSL")
	case jaas.In(v) && (username.In(v) || password.In(v)):
		return s, jaas.Errorf(v, "already has the username and password; keep one form")
	case usesSASL && s.user == "":
		return s, username.Errorf(v, "is needed for SASL, with a password")
	case usesSASL && s.password == "":
		return s, password.Errorf(v, "is needed for SASL; take it from the environment, as in '${env:KAFKA_PASSWORD}'")
	case trustFile.In(v) && trustText.In(v):
		return s, trustText.Errorf(v, "contradicts %q; keep one", trustFile.Name)
	case keyFile.In(v) && (keyText.In(v) || chainText.In(v)):
		return s, keyFile.Errorf(v, "already has the key and its certificates; keep one form")
	}
	return s, nil
}

func firstGiven(v option.Values, specs []option.Spec) (option.Spec, bool) {
	for _, s := range specs {
		if s.In(v) {
			return s, true
		}
	}
	return option.Spec{}, false
}

func (s security) options() (options []kgo.Opt, err error) {
	if s.user != "" {
		options = append(options, kgo.SASL(s.mechanism()))
	}
	if !s.tls {
		return options, nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if config.RootCAs, err = s.authorities(); err == nil {
		config.Certificates, err = s.certificates()
	}
	return append(options, kgo.DialTLSConfig(config)), err
}

func (s security) mechanism() sasl.Mechanism {
	switch auth := (scram.Auth{User: s.user, Pass: s.password}); mechanism.Of(s.values) {
	case "SCRAM-SHA-256":
		return auth.AsSha256Mechanism()
	case "SCRAM-SHA-512":
		return auth.AsSha512Mechanism()
	}
	return plain.Auth{User: s.user, Pass: s.password}.AsMechanism()
}

func (s security) authorities() (*x509.CertPool, error) {
	given, ok := firstGiven(s.values, []option.Spec{trustFile.Spec, trustText.Spec})
	if !ok {
		return nil, nil
	}
	text, err := s.pem(trustFile, trustText.Of(s.values))
	pool := x509.NewCertPool()
	if err == nil && !pool.AppendCertsFromPEM(text) {
		err = given.Errorf(s.values, "holds no certificate in PEM; export a Java store with keytool -exportcert -rfc")
	}
	return pool, err
}

func (s security) certificates() ([]tls.Certificate, error) {
	given, ok := firstGiven(s.values, []option.Spec{keyFile.Spec, keyText.Spec, chainText.Spec})
	if !ok {
		return nil, nil
	}
	text, err := s.pem(keyFile, chainText.Of(s.values)+"\n"+keyText.Of(s.values))
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(text, text)
	if err != nil {
		return nil, given.Errorf(s.values, "must give a certificate and its unencrypted key, both in PEM")
	}
	return []tls.Certificate{pair}, nil
}

// pem returns the file that an option names, if it is given, and else a text.
func (s security) pem(file option.Option[string], text string) ([]byte, error) {
	if !file.In(s.values) {
		return []byte(text), nil
	}
	return connectors.Env{Dir: s.dir}.ReadFile(file, s.values)
}
