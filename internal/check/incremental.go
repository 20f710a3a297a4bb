package check

import (
	"context"
	"debug/elf"
	"fmt"
	"os"
	"slices"

	"github.com/memward/memward/internal/ir"
	"github.com/memward/memward/internal/scan"
	"github.com/memward/memward/internal/workspace"
)

// The sides of a change, each with an archive of analyses of its own.
const (
	workTree  = "work tree"
	mergeBase = "merge base"
)

// runAnalyser scans a program, with the help of the analyses that earlier scans of it left in the cache.
func (r *run) runAnalyser(ctx context.Context, program *ir.Program, u *units, side string) (result *scan.Result, err error) {
	options := r.options()
	if r.Fresh && r.Remote == nil {
		return scan.Run(ctx, program, options)
	}
	options.Build, options.Archives = fmt.Sprintln(ownIdentity(), r.z3, fileIdentity(r.z3)), [][]byte{r.archive}
	// What an interrupted scan has done is kept apart, since it lacks all that the scan did not come to.
	key, partKey := r.archiveKey(options, side), r.archiveKey(options, side+", interrupted")
	subject := Subject{Modules: u.modules, Links: u.targets, IsFresh: r.Fresh, IsPast: side == mergeBase}
	if !r.Fresh {
		subject.Stored, _ = r.workspace.Get(ctx, key)
		part, _ := r.workspace.Get(ctx, partKey)
		options.Archives = append(options.Archives, subject.Stored, part)
	}
	if r.Remote != nil {
		if options.Build, err = PortableIdentity(ctx, r.z3); err != nil {
			return nil, err
		}
		subject.Options = options
		archives, err := r.Remote.Archives(ctx, subject)
		if err != nil {
			return nil, err
		}
		options.Archives, options.WantsArchive = append(options.Archives, archives...), true
	}
	if result, err = scan.Run(ctx, program, options); err != nil {
		if result.Archive != nil {
			r.warnOfCache(ctx, r.workspace.Put(context.WithoutCancel(ctx), partKey, result.Archive))
		}
		return nil, err
	}
	if r.archive = subject.Stored; result.Archive != nil {
		r.archive = result.Archive
		r.warnOfCache(ctx, r.workspace.Put(ctx, key, result.Archive))
	}
	if r.Remote != nil {
		r.Remote.Share(ctx, subject, result)
	}
	return result, nil
}

// archiveKey only keeps different jobs from replacing each other's work: an archive says itself what it is good for.
// So it leaves out what changes as a project grows, such as the whole list of files.
func (r *run) archiveKey(options scan.Options, side string) workspace.Key {
	first := ""
	if len(r.Files) > 0 {
		first = slices.Min(r.Files)
	}
	return workspace.KeyOf("analyses", side, r.Dir, r.Database, first,
		fmt.Sprintln(r.Flags, options.Loops, options.Search, options.UncheckedMalloc, options.NoSummaries))
}

// fileIdentity changes when a program is replaced.
func fileIdentity(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprintln(info.Size(), info.ModTime().UnixNano())
}

// ownIdentity changes with memward's code. The build id survives installing the same version again, as CI jobs do.
func ownIdentity() string {
	const self = "/proc/self/exe"
	if file, err := elf.Open(self); err == nil {
		defer file.Close()
		if note := file.Section(".note.go.buildid"); note != nil {
			if id, err := note.Data(); err == nil {
				return string(id)
			}
		}
	}
	return fileIdentity(self)
}
