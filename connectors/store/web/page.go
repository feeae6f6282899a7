package web

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/streamsql/streamsql/connectors/store/remote"
)

// sniffedBytes of a file tell whether it is a page.
const sniffedBytes = 512

var errPage = remote.Errorf(nil, "the server sent a web page in place of the file, such as a login form or an error; "+
	"check that the URL leads to the file itself, and that it needs no login. To read the page's lines, give format => 'raw'")

// namesPage reports whether a URL asks for a page.
func namesPage(address *url.URL) bool {
	return slices.Contains([]string{".html", ".htm", ".xhtml", ".xml"}, strings.ToLower(path.Ext(address.Path)))
}

// isPage reports whether an answer is HTML or XML. The label alone cannot tell, since many scripts send CSV as text/html.
func isPage(contentType string, start []byte) bool {
	tags := `<(!doctype\s|\?xml\s|(html|head|body)[\s>])`
	if label := strings.ToLower(contentType); strings.Contains(label, "html") || strings.Contains(label, "/xml") {
		tags = `<[!?a-z]`
	}
	matches, _ := regexp.Match(`(?is)^\x{feff}?(\s|<!--.*?-->)*`+tags, start)
	return matches
}
