package s3

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/minio/minio-go/v7"
	"gopkg.in/ini.v1"

	"github.com/streamsql/streamsql/connectors"
)

// config says where requests go. Like the credentials, it comes from the variables and files of AWS's own tools.
type config struct {
	endpoint   *url.URL
	region     string
	addressing minio.BucketLookupType
}

func loadConfig() (*config, error) {
	all, err := loadProfiles()
	if err != nil {
		return nil, err
	}
	p := all[profileName()]
	c := &config{region: regionOf(p)}
	c.addressing = map[string]minio.BucketLookupType{"path": minio.BucketLookupPath, "virtual": minio.BucketLookupDNS}[p["s3.addressing_style"]]
	c.endpoint, err = url.Parse(all.endpoint(p, "s3"))
	if e := c.endpoint; err != nil || e.Scheme != "http" && e.Scheme != "https" || e.Host == "" || e.User != nil || strings.Trim(e.Path, "/") != "" {
		return nil, errEndpoint
	}
	return c, nil
}

func profileName() string { return cmp.Or(os.Getenv("AWS_PROFILE"), "default") }

func regionOf(p profile) string {
	return cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), p["region"], "us-east-1")
}

// profile has the settings of one name. A nested one is named like s3.addressing_style.
type profile map[string]string

// profiles has the sections of both files. Those that are no profiles keep their kind, as "services local" does.
type profiles map[string]profile

// endpoint returns the URL of a service, such as s3, under a profile.
func (all profiles) endpoint(p profile, service string) string {
	usual := "https://" + service + "." + regionOf(p) + ".amazonaws.com"
	if strings.HasPrefix(regionOf(p), "cn-") {
		usual += ".cn"
	}
	return cmp.Or(os.Getenv("AWS_ENDPOINT_URL_"+strings.ToUpper(service)), os.Getenv("AWS_ENDPOINT_URL"),
		all["services "+p["services"]][service+".endpoint_url"], p["endpoint_url"], usual)
}

func loadProfiles() (profiles, error) {
	all := profiles{}
	home, homeless := os.UserHomeDir()
	for _, f := range []struct{ variable, name string }{{"AWS_CONFIG_FILE", "config"}, {"AWS_SHARED_CREDENTIALS_FILE", "credentials"}} {
		path := os.Getenv(f.variable)
		if path == "" && homeless == nil {
			path = filepath.Join(home, ".aws", f.name)
		}
		text, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("the AWS %s file cannot be read (%v); check %s", f.name, connectors.Cause(err), f.variable) //nolint:errorlint // Cause would drop the advice
		}
		file, err := ini.LoadSources(ini.LoadOptions{AllowNestedValues: true, SpaceBeforeInlineComment: true, PreserveSurroundedQuote: true}, text)
		if err != nil { // which quotes the line, and that may be a key
			return nil, fmt.Errorf("the AWS %s file has a line that is neither a [section] nor a name = value; correct it", f.name)
		}
		all.add(file)
	}
	return all, nil
}

func (all profiles) add(file *ini.File) {
	for _, section := range file.Sections() {
		name, p := strings.TrimSpace(strings.TrimPrefix(section.Name(), "profile ")), profile{}
		maps.Copy(p, all[name])
		for _, key := range section.Keys() {
			p[strings.ToLower(key.Name())] = key.Value()
			for _, line := range key.NestedValues() {
				nested, value, _ := strings.Cut(line, "=")
				p[key.Name()+"."+strings.TrimSpace(nested)] = strings.TrimSpace(value)
			}
		}
		all[name] = p
	}
}
