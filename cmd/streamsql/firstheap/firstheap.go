// Package firstheap lets the heap grow to four times the usual 4 MB before it is first collected, since the collections
// before that would take a tenth of a short query's time. It is a package so that it takes effect while the libraries
// are still being initialised: they alone allocate enough to start one, which adds a third to the start-up.
package firstheap

import "runtime/debug"

// Percent is the collector's until its first collection.
const Percent = 400

// Usual is what it was before.
var Usual = debug.SetGCPercent(Percent)
