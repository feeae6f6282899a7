package s3

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/connectors/store/s3/s3test"
)

// cloud answers every request in memory, so that none leaves the process. It notes each one's host, and who signed it.
type cloud struct{ seen []string }

var signature = regexp.MustCompile(`Credential=(\w+)/\d+/([\w-]+)`)

func (c *cloud) RoundTrip(r *http.Request) (*http.Response, error) {
	seen, w := r.URL.Host, httptest.NewRecorder()
	if m := signature.FindStringSubmatch(r.Header.Get("Authorization")); m != nil {
		seen += " " + m[1] + "@" + m[2]
	}
	if len(c.seen) == 0 || c.seen[len(c.seen)-1] != seen {
		c.seen = append(c.seen, seen)
	}
	switch {
	case r.URL.Query().Has("list-type") && strings.HasPrefix(r.URL.Host, "moved.s3.us-east-1"):
		w.Header().Set("X-Amz-Bucket-Region", "eu-west-1")
		s3test.Refuse(w, http.StatusMovedPermanently, "PermanentRedirect")
	case r.URL.Query().Has("list-type"):
		fmt.Fprint(w, "<ListBucketResult/>")
	case strings.HasPrefix(r.URL.Host, "sts."):
		action := "AssumeRole"
		if r.Header.Get("Authorization") == "" {
			action += "WithWebIdentity"
		}
		fmt.Fprintf(w, `<%[1]sResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/"><%[1]sResult><Credentials><AccessKeyId>role</AccessKeyId>
			<SecretAccessKey>hush</SecretAccessKey></Credentials></%[1]sResult></%[1]sResponse>`, action)
	case strings.HasSuffix(r.URL.Path, "/token"), strings.HasSuffix(r.URL.Path, "/security-credentials/"):
		fmt.Fprint(w, "name")
	default:
		fmt.Fprint(w, `{"Code": "Success", "AccessKeyId": "machine", "SecretAccessKey": "hush"}`)
	}
	return w.Result(), nil
}

func TestWhoIsAskedAndAsWhom(t *testing.T) {
	const (
		aws  = "data.s3.us-east-1.amazonaws.com"
		keys = "aws_access_key_id = file\naws_secret_access_key = hush#1\n"
		imds = "169.254.169.254, "
		sts  = "sts.us-east-1.amazonaws.com"
	)
	for i, c := range []struct{ env, config, bucket, want, failure string }{
		{want: aws},
		{env: "AWS_EC2_METADATA_DISABLED=true AWS_EC2_METADATA_SERVICE_ENDPOINT=http://imds.test", want: aws},
		{config: "[default]\nregion = eu-west-1", want: "data.s3.eu-west-1.amazonaws.com"},
		{config: "[default]\nrole_arn = r\ncredential_source = EcsContainer", failure: "gives no credentials"},
		{env: "AWS_EC2_METADATA_DISABLED=true", config: "[default]\nrole_arn = r\ncredential_source = Ec2InstanceMetadata", failure: "gives no credentials"},
		{env: "AWS_EC2_METADATA_DISABLED=false", want: imds + aws + " machine@us-east-1"},
		{env: "AWS_EC2_METADATA_SERVICE_ENDPOINT=http://imds.test/", want: "imds.test, " + aws + " machine@us-east-1"},
		{config: "[default]\nrole_arn = r\ncredential_source = Ec2InstanceMetadata", want: imds + sts + " machine@us-east-1, " + aws + " role@us-east-1"},
		{env: "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI=/task", want: "169.254.170.2, " + aws + " machine@us-east-1"},
		{env: "AWS_ACCESS_KEY_ID=env AWS_SECRET_ACCESS_KEY=hush AWS_EC2_METADATA_DISABLED=false", config: "[default]\n" + keys, want: aws + " env@us-east-1"},
		{env: "AWS_ACCESS_KEY_ID=env", failure: "must both be set"},
		{env: "AWS_PROFILE=p AWS_REGION=auto", config: "[profile p]\nendpoint_url = http://store.test:9000\n" + keys, want: "store.test:9000 file@auto"},
		{config: "[default]\nservices = s\ns3 =\n  addressing_style = virtual\n[services s]\ns3 =\n  endpoint_url = https://store.test", want: "data.store.test"},
		{env: "AWS_PROFILE=p", config: "[profile p]\nrole_arn = r\nsource_profile = q\n[q]\n" + keys, want: sts + " file@us-east-1, " + aws + " role@us-east-1"},
		{config: "[default]\nrole_arn = r\nsource_profile = default", failure: "gives no credentials"},
		{env: "AWS_WEB_IDENTITY_TOKEN_FILE=credentials_test.go AWS_ROLE_ARN=r", want: sts + ", " + aws + " role@us-east-1"},
		{config: `[default]` + "\n" + `credential_process = echo '{"AccessKeyId": "process", "SecretAccessKey": "hush"}'`, want: aws + " process@us-east-1"},
		{config: "[default]\ncredential_process = echo hush", failure: "printed no JSON"},
		{config: "[default]\nhush", failure: "neither a [section] nor"},
		{env: "AWS_PROFILE=hush", failure: "no profile with the name"},
		{env: "AWS_ENDPOINT_URL=http://ann:hush@store.test", failure: "with no user or path"},
		{config: "[default]\n" + keys, bucket: "moved", want: "moved.s3.us-east-1.amazonaws.com file@us-east-1, moved.s3.eu-west-1.amazonaws.com file@eu-west-1"},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			s3test.Isolate(t)
			config := filepath.Join(t.TempDir(), "config")
			st.WantError(t, os.WriteFile(config, []byte(c.config), 0o600), "")
			for setting := range strings.FieldsSeq("AWS_ENDPOINT_URL= AWS_CONFIG_FILE=" + config + " " + c.env) {
				name, value, _ := strings.Cut(setting, "=")
				t.Setenv(name, value)
			}
			var answers cloud
			b := &Bucket{name: cmp.Or(c.bucket, "data"), transport: &answers, identity: &answers}
			_, err := b.List(t.Context(), Query{})
			if st.WantError(t, err, c.failure); strings.Join(answers.seen, ", ") != c.want || strings.Contains(fmt.Sprint(err), "hush") {
				t.Errorf("asked %q with error %v, want %q", answers.seen, err, c.want)
			}
		})
	}
}
