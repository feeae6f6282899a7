// Package algebra holds the terms in which both a logical plan and an operator
// describe a join, a window function or a pattern.
package algebra
