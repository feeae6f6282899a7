// Package randomquery has only a test. It runs random queries over random changes, cut into random
// batches, and after each batch compares the result with a naive recomputation.
//
// Each piece of a random query holds both its SQL and a function that evaluates it by nested loops.
// Only harness_test.go imports the product. A case follows from its seed alone:
//
//	go test ./repl/randomquery                 # the seeds that CI runs
//	go test ./repl/randomquery -for 3m         # new seeds, for so long
//	go test ./repl/randomquery -for 3m -joins  # only those that aim at the planning of joins
//	go test ./repl/randomquery -seed 1234 -v   # one case, with its plan
//	go test ./repl/randomquery -tags poison    # overwrite each reused buffer as its life ends
package randomquery
