// Package triage turns a batch of crash reports into one entry for each bug.
//
// [Read] streams files through the readers of package crash, and [Binaries] gives bare addresses their lines. A [Pile]
// keeps one report for each distinct trace, and [Pile.Bugs] groups those. Package knowledge finds how similar crashes
// were fixed.
package triage
