// Package scalar reasons about the numbers and addresses of an optimised function, in SSA form.
//
// It assumes nothing that the program could violate: all arithmetic wraps, whatever nsw or inbounds say.
//
//   - A [Range] bounds a value, with the help of the branches that lead to a block.
//   - A [Sum] writes a value as a linear form, so that addresses can be compared.
//   - A [Walk] is a sum that moves by a fixed step with each iteration of a loop, and an [Exit] bounds the iterations.
package scalar
