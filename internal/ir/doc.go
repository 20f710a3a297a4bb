// Package ir is the program under analysis, as Go values that nothing changes
// once they are made.
//
// A [Module] is one translation unit: LLVM's IR with less detail. Types are
// reduced to a [Shape], address arithmetic to bytes, and constant expressions
// to a [Value]. Things refer to each other by index: an instruction is known by
// its place in [Function.Instrs], and its result is a Value with that index.
// Source types, names and places come from debug information and may be absent.
// Initial content is little-endian on every target.
//
// [Encode] and [Decode] store a module. What Decode returns has every index in
// range and the operands that each [Op] calls for.
//
// [Link] resolves the symbols of several modules into a [Program], whose
// functions are [Proc] values and whose globals are [Static] values. An operand
// FunctionAddress or GlobalAddress indexes [Unit.Procs] or [Unit.Statics].
//
// [Proc.Describe] and [Proc.DescribeTarget] turn operands back into C
// expressions for messages, and [Proc.Format] prints an instruction.
package ir
