package check

import (
	"context"
	"fmt"
	"time"

	"github.com/memward/memward/internal/build"
	"github.com/memward/memward/internal/finding"
	"github.com/memward/memward/internal/fuzz"
	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/mirror"
	"github.com/memward/memward/internal/scan"
)

// Remote does a job's heavy work on other machines. What comes back is checked here, as a cache's entries are.
type Remote interface {
	// Assign comes first, and only in a Loop.
	Assign(Assignment)
	// Archives gives analyses of a subject, and Share is given the result of the scan that has used them.
	Archives(context.Context, Subject) ([][]byte, error)
	Share(context.Context, Subject, *scan.Result)
	// Fuzz is called for all of the assignment's campaigns at once.
	Fuzz(context.Context, NamedCampaign) (fuzz.Outcome, error)
}

// Subject is a program to analyse.
type Subject struct {
	Modules []*ir.Module
	Links   [][]int
	Options scan.Options
	// Stored is this workspace's archive, or nil.
	Stored []byte
	// IsFresh asks that nothing be taken from earlier scans. IsPast marks the merge base of a diff.
	IsFresh, IsPast bool
}

// Assignment is the fuzzing of a Loop.
type Assignment struct {
	Campaigns []NamedCampaign
	// Tree is the top of the files that the campaigns name.
	Tree       string
	Paths      mirror.Paths
	Time       time.Duration
	Undirected bool
}

// NamedCampaign is that of one target.
type NamedCampaign struct {
	Name string
	fuzz.Campaign
}

// PortableIdentity is equal on machines whose analyses agree.
func PortableIdentity(ctx context.Context, z3 string) (string, error) {
	version, err := build.TryZ3(ctx, z3)
	return fmt.Sprintf("build %s and %s", finding.Digest(fmt.Sprintf("%x", ownIdentity())), version), err
}
