package s3

import (
	"errors"
	"io/fs"
	"net/http"
	"net/url"
	"strings"

	"github.com/minio/minio-go/v7"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/outage"
	"github.com/streamsql/streamsql/connectors/store/remote"
)

var (
	errPrecondition = errors.New("a condition of the request does not hold")
	errUnsupported  = errors.New("the server lacks a feature")
	errEndpoint     = errors.New("AWS_ENDPOINT_URL, or the profile's endpoint_url, must be http:// or https:// and a host, with no user or path")
)

// explain puts an error of the library in our words. A server's own message is left out, since it may quote the request.
func explain(err error, client *minio.Core) error {
	if own, ok := errors.AsType[credentialError](err); ok {
		return own.error
	} else if local, ok := errors.AsType[*fs.PathError](err); ok {
		return remote.Errorf(nil, "its local copy cannot be read: %v", connectors.Cause(local))
	}
	answer, ok := errors.AsType[minio.ErrorResponse](err)
	if !ok {
		if _, network := errors.AsType[*url.Error](err); network {
			return remote.NetworkError(err, "check the network, AWS_REGION and AWS_ENDPOINT_URL")
		}
		return &outage.Transient{Cause: remote.Errorf(nil, "the server's answer is cut short, or is not that of S3")}
	}
	code := strings.Map(func(r rune) rune { return min(max(r, ' '), '~') }, answer.Code[:min(len(answer.Code), 60)])
	switch code {
	case minio.NoSuchBucket:
		return remote.Errorf(nil, "there is no such bucket; check its name, and AWS_ENDPOINT_URL")
	case minio.NoSuchKey:
		return remote.Errorf(fs.ErrNotExist, "there is no such object")
	case minio.AccessDenied:
		if who, _ := client.GetCreds(); who.AccessKeyID == "" {
			return remote.Errorf(fs.ErrPermission, "access is denied, and no credentials were found; set AWS_PROFILE, or AWS_ACCESS_KEY_ID and "+
				"AWS_SECRET_ACCESS_KEY, or AWS_EC2_METADATA_DISABLED=false to use an EC2 instance's role")
		}
		return remote.Errorf(fs.ErrPermission, "access is denied; reading needs s3:ListBucket and s3:GetObject, writing s3:PutObject, and overwriting s3:DeleteObject")
	case "InvalidAccessKeyId", "SignatureDoesNotMatch", "InvalidToken":
		return remote.Errorf(nil, "the server does not accept the credentials (%s); check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE", code)
	case "ExpiredToken":
		return &outage.Transient{Cause: remote.Errorf(nil, "the credentials have expired; renew them")}
	case "RequestTimeTooSkewed":
		return remote.Errorf(nil, "this machine's clock is too far from the server's; set it")
	case "InvalidObjectState":
		return remote.Errorf(nil, "it is archived; restore it, or leave it out with a glob")
	case "RequestTimeout", "ConditionalRequestConflict", "InternalError", minio.NoSuchUpload: // the last if a request whose answer was lost has completed it
		answer.StatusCode = http.StatusServiceUnavailable
	}
	kind := map[int]error{
		http.StatusPreconditionFailed: errPrecondition, http.StatusRequestedRangeNotSatisfiable: errPrecondition, http.StatusNotImplemented: errUnsupported,
	}[answer.StatusCode]
	return remote.RetryIfBusy(remote.Errorf(kind, "the server answered %s", code), answer.StatusCode, "")
}
