// Package crash reads the reports that tools print when a program fails, and tells which are one bug.
//
// [Read] finds the reports in a log. A format is a row of a table: the line that starts a report,
// and rules for the lines that follow. [Findings] locates each report in the user's code, and
// [SameBug] and [Match] compare a finding with those of other runs and of a scan.
package crash
