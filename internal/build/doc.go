// Package build turns a user's project into LLVM bitcode.
//
// There are three steps. [FindToolchain] locates clang and its libLLVM. [Load]
// reads source files, a compile database or a running build, and gives a
// [Plan]: the units to compile and which of them are linked together. A
// [Compiler] then compiles each unit, without writing into the project.
//
// A build is captured by watching the programs that it executes, never by
// replacing its compiler, so absolute compiler paths are seen and nothing in
// the tree comes to depend on memward. What a build did is kept as a [Record],
// which completes the next, incremental, capture.
package build
