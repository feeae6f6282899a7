package function

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"
	"github.com/tidwall/gjson"

	"github.com/streamsql/streamsql/engine/text"
)

// jsonPath finds a value in a document. A path of only names and indexes is followed through the text without
// decoding it. Any other path is run on the decoded document, and gives an array of its matches.
type jsonPath struct {
	source string
	lax    bool // a missing value counts as ON EMPTY, and not as ON ERROR
	steps  []jsonStep
	query  *jsonpath.Path // nil if the path leads to one value at most

	descents int // how many times the path has ..
}

// jsonStep selects an object's member by name, an array's element by index, or all of either.
type jsonStep struct {
	name     string
	index    int
	opener   byte // '{' or '[': what the value must start with, or 0 if either will do
	wildcard bool
}

func keyStep(name string) jsonStep { return jsonStep{name: name, opener: '{'} }

// from takes the step from valid JSON.
func (step jsonStep) from(value string) rawJSON {
	found, _ := followSteps(value, []jsonStep{step})
	return found
}

func parseJSONPath(source string) (*jsonPath, error) {
	p := &jsonPath{source: source}
	path := strings.TrimSpace(source)
	if mode, rest, ok := strings.Cut(path, " "); ok && (strings.EqualFold(mode, "lax") || strings.EqualFold(mode, "strict")) {
		p.lax, path = strings.EqualFold(mode, "lax"), strings.TrimSpace(rest)
	}
	query, err := jsonpath.Parse(standardPath(path))
	if err != nil {
		return nil, fmt.Errorf("%s is not a JSON path; write one as '$.items[0].name'", text.Quote(source))
	}
	p.steps = stepsOf(query)
	if query.Query().Singular() == nil {
		p.query = query
		return p, p.checkBreadth()
	}
	return p, nil
}

// stepsOf returns nil unless a path has only names, indexes and wildcards.
func stepsOf(query *jsonpath.Path) (steps []jsonStep) {
	for _, segment := range query.Query().Segments() {
		if segment.IsDescendant() || len(segment.Selectors()) > 1 {
			return nil
		}
		switch selector := segment.Selectors()[0].(type) {
		case spec.Name:
			steps = append(steps, keyStep(string(selector)))
		case spec.Index:
			steps = append(steps, jsonStep{name: strconv.Itoa(int(selector)), index: int(selector), opener: '['})
		case spec.WildcardSelector:
			steps = append(steps, jsonStep{wildcard: true})
		default:
			return nil
		}
	}
	return steps
}

// Each .. multiplies a path's matches by the document's depth, and each list of selectors by its length.
const maxDescents, maxSelections, maxSearchDepth = 2, 1000, 100

func (p *jsonPath) checkBreadth() error {
	selections := 1
	for _, segment := range p.query.Query().Segments() {
		if segment.IsDescendant() {
			p.descents++
		}
		if selections *= len(segment.Selectors()); selections > maxSelections || p.descents > maxDescents {
			return fmt.Errorf("a JSON path may have .. %d times, and %d combinations of selectors; name more of its steps", maxDescents, maxSelections)
		}
	}
	return nil
}

// nestsDeeperThan reports whether a decoded value nests more than so many levels.
func nestsDeeperThan(value any, levels int) bool {
	within := func(member any) bool { return levels == 0 || nestsDeeperThan(member, levels-1) }
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, within)
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(value)), within)
	}
	return false
}

// standardPath rewrites what Flink allows and RFC 9535 does not, up to any filter:
// no leading $, a dot before a bracket, and any characters in a name after a dot.
func standardPath(path string) string {
	if !strings.HasPrefix(path, "$") {
		path = "$." + path
	}
	standard := []byte("$")
	for path = path[1:]; path != "" && !strings.HasPrefix(path, "[?"); {
		end := 1 + strings.IndexAny(path[1:]+".", ".[")
		switch name := path[1:end]; {
		case path[0] == '[':
			end = 1 + strings.IndexByte(path[1:]+"]", ']')
			end = min(end+1, len(path))
			standard = append(standard, path[:end]...)
		case strings.HasPrefix(path, "..") || path[0] != '.':
			return string(standard) + path
		case name == "*":
			standard = append(standard, "[*]"...)
		case len(name) > 1 && name[0] == '"' && name[len(name)-1] == '"':
			standard = append(standard, "["+name+"]"...)
		case name != "" || end == len(path):
			standard = append(text.AppendJSONString(append(standard, '['), name), ']')
		}
		path = path[end:]
	}
	return string(standard) + path
}

// find returns the value at the path, which is missing unless the document is valid.
func (p *jsonPath) find(document string) (_ rawJSON, valid bool, err error) {
	if p.query == nil {
		value, valid := followSteps(document, p.steps)
		return value, valid, nil
	} else if !isValidJSON(document) {
		return "", false, nil
	}
	matches, err := p.search(document)
	return matches, true, err
}

// eachMatch visits what a path finds in a document. If the path is only steps, objects keep the order of their keys.
func (p *jsonPath) eachMatch(document string, visit func(rawJSON)) error {
	whole, valid := followSteps(document, nil)
	if !valid {
		return notJSON(document)
	} else if p.steps != nil {
		walkSteps(whole, p.steps, visit)
		return nil
	}
	matches, err := p.search(document)
	walkSteps(matches, []jsonStep{{wildcard: true}}, visit)
	return err
}

func walkSteps(value rawJSON, steps []jsonStep, visit func(rawJSON)) {
	switch {
	case value == "":
	case len(steps) == 0:
		visit(value)
	case !steps[0].wildcard:
		walkSteps(steps[0].from(string(value)), steps[1:], visit)
	case value.isNested():
		for _, member := range gjson.Parse(string(value)).ForEach {
			walkSteps(rawJSON(member.Raw), steps[1:], visit)
		}
	}
}

// search returns an array of the matches in a valid document.
func (p *jsonPath) search(document string) (rawJSON, error) {
	var root any
	decoder := json.NewDecoder(strings.NewReader(document))
	decoder.UseNumber()
	if err := decoder.Decode(&root); err != nil {
		return "", err
	} else if p.descents > 0 && nestsDeeperThan(root, maxSearchDepth) {
		return "", fmt.Errorf("%s nests over %d deep, which is the limit for a path with ..; name the path's steps", text.Quote(document), maxSearchDepth)
	}
	found := p.query.SelectLocated(root)
	found.Sort() // an object's members come in random order
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(slices.AppendSeq([]any{}, found.Nodes()))
	return rawJSON(strings.TrimSpace(encoded.String())), err
}

func (p *jsonPath) missing(what, document string) error {
	return fmt.Errorf("%s has no %s at %s; NULL ON EMPTY and NULL ON ERROR give NULL instead",
		text.Quote(document), what, text.Quote(p.source))
}
