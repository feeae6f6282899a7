package render

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// Palette is how far text may be styled.
type Palette uint8

// The palettes.
const (
	Plain      Palette = iota // for files and pipes
	Monochrome                // bold, dim and reverse only, as NO_COLOR asks
	Colour
)

// seriesColours are cyan, yellow, magenta, green, red and blue.
var seriesColours = [...]int{36, 33, 35, 32, 31, 34}

func (p Palette) style(text, monochrome, colour string) string {
	code := [...]string{"", monochrome, colour}[p]
	if code == "" || text == "" {
		return text
	}
	const reset = "\x1b[0m"
	start := "\x1b[" + code + "m"
	return start + strings.ReplaceAll(text, reset, reset+start) + reset // a style within this one must not end it
}

// Faint styles what is said about a thing, beside the thing itself.
func (p Palette) Faint(text string) string { return p.style(text, "", "2") }

// Selected styles the choice in a menu, or the row that Enter opens.
func (p Palette) Selected(text string) string { return p.style(text, "7", "7") }

func (p Palette) heading(text string) string { return p.style(text, "1", "1") }

// found styles what a search matches.
func (p Palette) found(text string) string { return p.style(text, "4", "30;43") }

func (p Palette) changed(text string) string { return p.style(text, "1", "1;33") }

// open styles what belongs to a window that has not closed.
func (p Palette) open(text string) string { return p.style(text, "2", "2") }

func (p Palette) series(n int, text string) string {
	return p.style(text, "", strconv.Itoa(seriesColours[n]))
}

var styles = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\x1b\\[[0-9;]*m") })

func unstyled(text string) string { return styles().ReplaceAllString(text, "") }
