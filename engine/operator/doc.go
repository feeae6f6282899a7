// Package operator holds the steps that a DStreamGraph is made of. Each maps the change of
// its input to the change of its output, so any one can follow any other. Columns are
// known by position.
//
// Stateless operators wrap their parent's parts (transform.go). Stateful ones send their
// input to key groups (exchange.go), or pre-aggregate it, and then offer a part for each
// key group that has work (shards.go).
package operator
