// Package function declares SQL's scalar functions, operators and casts, and binds
// calls of them to vectorised kernels.
//
// A function is one entry in its family's file. Its signature both documents it and
// checks and converts the arguments, and its example is a test.
package function

import (
	"slices"
	"strings"
	"sync"

	"github.com/streamsql/streamsql/engine/column"
	"github.com/streamsql/streamsql/engine/expr"
	"github.com/streamsql/streamsql/engine/xslices"
)

// Function declares a scalar function or an operator.
type Function struct {
	// Name is in lower case, as are the Aliases that mean the same.
	Name    string
	Aliases []string
	// Family is the heading under which the reference lists the function.
	Family string
	// Signature has one or more overloads, such as "s STRING, n INT = 1 -> STRING", joined by " | ".
	Signature string
	Doc       string
	// Example is an SQL expression, and Want the text of its value.
	Example, Want string

	bind binder
	// overloads parses Signature on first use.
	overloads func() []overload
	// givesJSON marks a result that JSON_OBJECT and JSON_ARRAY embed without quotes. Such a call is never
	// folded, because they could not tell the resulting constant from an ordinary string.
	givesJSON bool
	// lambdaParams is set if the function takes a lambda: see LambdaParams.
	lambdaParams func(element column.Type, later []*expr.Expr) []column.Type
}

// Signatures returns each way to call the function, with its result.
func (f *Function) Signatures() []string {
	return xslices.Map(f.overloads(), func(o overload) string { return f.upperName() + o.text + " -> " + o.result })
}

func (f *Function) upperName() string { return strings.ToUpper(f.Name) }

// registry is built on first use.
var registry struct {
	once   sync.Once
	all    []*Function
	byName map[string]*Function
}

// All returns every function, family by family. Callers must not change them.
func All() []*Function {
	registry.once.Do(register)
	return registry.all
}

// Lookup finds a function by its name or an alias, in lower case.
func Lookup(name string) (*Function, bool) {
	registry.once.Do(register)
	f, ok := registry.byName[name]
	return f, ok
}

func register() {
	registry.byName = map[string]*Function{}
	for _, family := range []struct {
		name      string
		functions []*Function
	}{
		{"Comparison", comparisonFunctions()},
		{"Logic and conditions", logicFunctions()},
		{"Arithmetic", slices.Concat(arithmeticFunctions(), bitwiseFunctions())},
		{"Mathematics", mathFunctions()},
		{"Building strings", stringFunctions()},
		{"Formatting", displayFunctions()},
		{"Searching and splitting strings", searchFunctions()},
		{"Patterns", patternFunctions()},
		{"Encodings and hashes", encodingFunctions()},
		{"URLs and addresses", networkFunctions()},
		{"Dates and times", timeFunctions()},
		{"Times as text and numbers", timeTextFunctions()},
		{"Making times and intervals", makeTimeFunctions()},
		{"Arrays", append(arrayFunctions(), seriesFunctions()...)},
		{"Lists and lambdas", slices.Concat(lambdaFunctions(), listFunctions())},
		{"Maps and rows", mapFunctions()},
		{"JSON", slices.Concat(jsonFunctions(), jsonExtractFunctions(), jsonInspectFunctions())},
	} {
		for _, f := range family.functions {
			f.Family = family.name
			f.overloads = sync.OnceValue(func() []overload { return xslices.Map(strings.Split(f.Signature, " | "), parseOverload) })
			registry.all = append(registry.all, f)
			registry.byName[f.Name] = f
			for _, alias := range f.Aliases {
				registry.byName[alias] = f
			}
		}
	}
}
