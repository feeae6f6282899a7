package s3

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/streamsql/streamsql/connectors/store/remote"
)

const (
	identityTimeout = 10 * time.Second
	// Credentials are renewed so long before they expire. Those that tell no end are looked up this often, since a file may be rewritten.
	renewal = 5 * time.Minute
	// maxRoleChain ends a loop of source_profile settings.
	maxRoleChain = 8
	sessionName  = "streamsql"
)

// provider finds credentials where AWS's own tools do, and in their order. It differs in one way: the instance-metadata
// service is asked only if the configuration says so. With no credentials, requests are anonymous.
type provider struct {
	credentials.Expiry
	client *http.Client
}

// credentialError passes through the library as it is.
type credentialError struct{ error }

func (p *provider) Retrieve() (credentials.Value, error) {
	return p.RetrieveWithCredContext(&credentials.CredContext{})
}

func (p *provider) RetrieveWithCredContext(cc *credentials.CredContext) (v credentials.Value, err error) {
	s := search{CredContext: credentials.CredContext{Client: p.client, Context: cmp.Or(cc.Context, context.Background())}}
	if s.profiles, err = loadProfiles(); err == nil {
		v, err = s.find()
	}
	if err != nil {
		return v, credentialError{err}
	}
	lifetime := renewal
	if !v.Expiration.IsZero() {
		left := time.Until(v.Expiration)
		lifetime = max(left-renewal, left/2)
	}
	p.SetExpiration(time.Now().Add(lifetime), 0)
	return v, nil
}

// search is one look for credentials.
type search struct {
	credentials.CredContext
	profiles profiles
}

func (s *search) find() (credentials.Value, error) {
	if os.Getenv("AWS_ACCESS_KEY_ID")+os.Getenv("AWS_SECRET_ACCESS_KEY") != "" {
		return fromEnvironment()
	} else if token := os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE"); token != "" {
		return s.fromWebIdentity(token, os.Getenv("AWS_ROLE_ARN"))
	} else if s.profiles[profileName()] == nil && os.Getenv("AWS_PROFILE") != "" {
		return credentials.Value{}, errors.New("the AWS config and credentials files have no profile with the name in AWS_PROFILE; check it")
	}
	switch v, err := s.fromProfile(profileName(), 0); {
	case v.AccessKeyID != "" || err != nil:
		return v, err
	case inContainer():
		return s.fromContainer()
	case strings.EqualFold(os.Getenv(metadataDisabled), "false"), os.Getenv(metadataDisabled) == "" && s.metadataEndpoint() != "":
		return s.fromInstance()
	}
	return credentials.Value{SignerType: credentials.SignatureAnonymous}, nil
}

func static(id, secret, token, names string) (credentials.Value, error) {
	if id == "" || secret == "" {
		return credentials.Value{}, errors.New(names + " must both be set")
	}
	return credentials.Value{AccessKeyID: id, SecretAccessKey: secret, SessionToken: token, SignerType: credentials.SignatureV4}, nil
}

func fromEnvironment() (credentials.Value, error) {
	return static(os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY"), os.Getenv("AWS_SESSION_TOKEN"), "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
}

// fromProfile returns no key if the profile names no source of one. depth counts the roles that wait for it.
func (s *search) fromProfile(name string, depth int) (credentials.Value, error) {
	p := s.profiles[name]
	hasKeys := p["aws_access_key_id"]+p["aws_secret_access_key"] != ""
	switch {
	case p["role_arn"] != "" && p["web_identity_token_file"] != "":
		return s.fromWebIdentity(p["web_identity_token_file"], p["role_arn"])
	case p["role_arn"] != "" && (depth == 0 || !hasKeys):
		return s.assumeRole(p, depth)
	case hasKeys:
		return static(p["aws_access_key_id"], p["aws_secret_access_key"], p["aws_session_token"], "a profile's aws_access_key_id and aws_secret_access_key")
	case p["sso_role_name"] != "":
		return s.ask(&credentials.FileAWSCredentials{Profile: name}, "single sign-on", "run aws sso login")
	case p["credential_process"] != "":
		return s.fromProcess(p["credential_process"])
	}
	return credentials.Value{}, nil
}

func (s *search) assumeRole(p profile, depth int) (source credentials.Value, err error) {
	switch from := p["credential_source"]; {
	case p["source_profile"] != "" && depth < maxRoleChain:
		source, err = s.fromProfile(p["source_profile"], depth+1)
	case from == "Environment":
		source, err = fromEnvironment()
	case from == "EcsContainer" && inContainer():
		source, err = s.fromContainer()
	case from == "Ec2InstanceMetadata" && !strings.EqualFold(os.Getenv(metadataDisabled), "true"):
		source, err = s.fromInstance()
	}
	if err != nil || source.AccessKeyID == "" {
		return source, cmp.Or(err, errors.New("the profile has a role_arn, but its source_profile or credential_source gives no credentials; correct it"))
	}
	own := s.profiles[profileName()]
	return s.ask(&credentials.STSAssumeRole{STSEndpoint: s.profiles.endpoint(own, "sts"), Options: credentials.STSAssumeRoleOptions{
		AccessKey: source.AccessKeyID, SecretKey: source.SecretAccessKey, SessionToken: source.SessionToken, Location: regionOf(own),
		RoleARN: p["role_arn"], RoleSessionName: cmp.Or(p["role_session_name"], sessionName), ExternalID: p["external_id"],
	}}, "STS", "check the profile's role_arn, and who may assume that role")
}

func (s *search) fromWebIdentity(tokenFile, role string) (credentials.Value, error) {
	return s.ask(&credentials.STSWebIdentity{
		STSEndpoint: s.profiles.endpoint(s.profiles[profileName()], "sts"), RoleARN: role,
		GetWebIDTokenExpiry: func() (*credentials.WebIdentityToken, error) {
			token, err := os.ReadFile(tokenFile)
			return &credentials.WebIdentityToken{Token: strings.TrimSpace(string(token))}, err
		},
	}, "STS", "check the web identity's token file and role")
}

func inContainer() bool {
	return os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI")+os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI") != ""
}

// fromContainer is only for when inContainer holds, since the library would otherwise ask the instance.
func (s *search) fromContainer() (credentials.Value, error) {
	return s.ask(&credentials.IAM{}, "the container's agent", "check that the task or pod has a role")
}

const metadataDisabled = "AWS_EC2_METADATA_DISABLED"

func (s *search) metadataEndpoint() string {
	return cmp.Or(os.Getenv("AWS_EC2_METADATA_SERVICE_ENDPOINT"), s.profiles[profileName()]["ec2_metadata_service_endpoint"])
}

func (s *search) fromInstance() (credentials.Value, error) {
	return s.ask(&credentials.IAM{Endpoint: strings.TrimSuffix(s.metadataEndpoint(), "/")}, "the instance-metadata service", "check that the instance has a role")
}

// ask leaves out what the library says of a failure, which may quote a token.
func (s *search) ask(source credentials.Provider, who, advice string) (credentials.Value, error) {
	v, err := source.RetrieveWithCredContext(&s.CredContext)
	if _, network := errors.AsType[*url.Error](err); network {
		return v, remote.NetworkError(err, "check that "+who+" can be reached for credentials")
	} else if err != nil || v.AccessKeyID == "" {
		return v, errors.New(who + " gave no credentials; " + advice)
	}
	return v, nil
}

// fromProcess runs a command as AWS's tools do. The library would split it at every space, whatever its quotes.
func (s *search) fromProcess(command string) (credentials.Value, error) {
	shell, flag := "sh", "-c"
	if runtime.GOOS == "windows" {
		shell, flag = "cmd.exe", "/C"
	}
	var printed struct {
		AccessKeyID, SecretAccessKey, SessionToken string
		Expiration                                 time.Time
	}
	output, err := exec.CommandContext(s.Context, shell, flag, command).Output()
	if err != nil || json.Unmarshal(output, &printed) != nil {
		return credentials.Value{}, errors.New("the profile's credential_process failed, or printed no JSON; run it to see why")
	}
	v, err := static(printed.AccessKeyID, printed.SecretAccessKey, printed.SessionToken, "the AccessKeyId and SecretAccessKey of the profile's credential_process")
	v.Expiration = printed.Expiration
	return v, err
}
