package file

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/streamsql/streamsql/connectors"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/connectors/testenv"
	"github.com/streamsql/streamsql/engine"
)

func website(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL
}

func serveText(w http.ResponseWriter, r *http.Request, version, text string) {
	if version != "" {
		w.Header().Set("ETag", `"`+version+`"`)
	}
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(text))
}

func TestWebSuite(t *testing.T) {
	st.Run(t, st.Subject{Counting: func(t *testing.T, rows int) engine.Table {
		text := st.Lines(`{"n":%d}`, rows)
		return st.Must(call("", 1, website(t, func(w http.ResponseWriter, r *http.Request) { serveText(w, r, "1", text) })+"/a.json"))
	}})
}

func TestWebServersOfAllKinds(t *testing.T) {
	const text = "n,s\n1,a\n2,b\n"
	tries := counter{}
	site := website(t, func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		switch name, try := strings.TrimSuffix(r.URL.Path[1:], ".csv"), tries.add(r.URL.Path); {
		case name == "no-ranges":
			fmt.Fprint(w, text)
		case name == "no-version":
			serveText(w, r, "", text)
		case name == "moved":
			http.Redirect(w, r, "/target.csv", http.StatusFound)
		case name == "loop":
			http.Redirect(w, r, "/loop.csv", http.StatusFound)
		case name == "away":
			http.Redirect(w, r, "ftp://127.0.0.1/a.csv", http.StatusFound)
		case name == "busy" && try == 1:
			w.WriteHeader(http.StatusTooManyRequests)
		case name == "cut" && try == 1:
			w.Header().Set("Content-Length", fmt.Sprint(len(text)))
			fmt.Fprint(w, text[:4])
		case name == "changing":
			serveText(w, r, fmt.Sprint(try), text)
		case name == "private" && user+":"+password != "ann:hush", name == "signed" && r.URL.Query().Get("sig") != "hush", r.Referer() != "":
			w.WriteHeader(http.StatusForbidden)
		case name == "login":
			fmt.Fprint(w, "\n<!DOCTYPE html>\n<title>Sign in</title>\n")
		case strings.HasPrefix(name, "page"):
			w.Header().Set("Content-Type", "text/csv")
			serveText(w, r, "1", "\ufeff<!-- proxy -->\n<HTML lang=en>\n")
		case name == "warning":
			w.Header().Set("Content-Type", "text/html; charset=UTF-8")
			fmt.Fprint(w, "<br />\n<b>Fatal error</b>\n")
		case name == "mislabelled":
			w.Header().Set("Content-Type", "text/html")
			serveText(w, r, "1", text)
		case name == "missing":
			http.NotFound(w, r)
		default:
			serveText(w, r, "1", text)
		}
	})
	as := func(user string) string { return strings.Replace(site, "://", "://"+user+"@", 1) }
	untrusted := httptest.NewTLSServer(nil)
	defer untrusted.Close()
	for address, want := range map[string]string{
		site + "/no-ranges.csv": "", site + "/no-version.csv": "", site + "/moved.csv?sig=hush": "", site + "/busy.csv": "", site + "/cut.csv": "",
		as("ann:hush") + "/private.csv": "", site + "/signed.csv?sig=hush": "", site + "/no-extension": "",
		as("bob:hush") + "/private.csv": "cannot read " + site + "/private.csv: the server refuses access (HTTP 403)",
		site + "/missing.csv?sig=hush":  "no such file (HTTP 404)", site + "/loop.csv": "redirects more than 10 times", site + "/away.csv": "not https://",
		site + "/login.csv": "sent a web page", site + "/page.csv": "sent a web page", site + "/page.parquet": "sent a web page",
		site + "/page?id=1": "sent a web page", site + "/warning.csv": "sent a web page", site + "/mislabelled.csv": "",
		site + "/changing.csv": "replaced or removed", untrusted.URL + "/a.csv": "unknown authority",
		"http://" + testenv.FreeAddr(t) + "/a.csv?sig=hush": "connection refused", "https://ann:hush@/a.csv": "not a valid URL",
	} {
		rows, err := read(t, "", 0, "path="+address)
		if st.WantError(t, err, want); strings.Contains(fmt.Sprint(err), "hush") {
			t.Errorf("%v gives a secret away", err)
		} else if want == "" {
			st.WantRows(t, rows, "[1, a]", "[2, b]")
		}
	}
	if downloads := tries.add("/no-ranges.csv") - 1; downloads != 1 {
		t.Errorf("one statement downloaded a file %d times", downloads)
	}
	for _, options := range [][]string{{"path=" + site + "/page.html"}, {"path=" + site + "/page.csv", "format=raw"}} {
		if rows, err := read(t, "", 0, options...); len(rows) != 2 || err != nil {
			t.Errorf("%v: got %q and error %v, want the page's lines", options, rows, err)
		}
	}
	_, err := openSink("", connectors.Write{}, site+"/a.csv")
	st.WantError(t, err, "a URL can only be read")
	_, err = call("", 0, site+"/a.csv", "source.monitor-interval=1s")
	st.WantError(t, err, "a URL cannot be followed")
}

func TestRenewedLinkIsTheSameTable(t *testing.T) {
	var asked atomic.Bool
	site := website(t, func(http.ResponseWriter, *http.Request) { asked.Store(true) })
	place := func(query string) string {
		return fmt.Sprint(st.Must(registry().Call(connectors.Env{}, "file", st.Schema(1), st.Options("path="+site+"/a.csv?"+query))).Place)
	}
	if place("X-Amz-Date=1&X-Amz-Signature=a") != place("X-Amz-Date=2&X-Amz-Signature=b") || place("id=1") == place("id=2") || asked.Load() {
		t.Errorf("the places are %s and %s", place("X-Amz-Signature=a"), place("id=1"))
	}
}
