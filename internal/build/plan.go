package build

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
)

// Request names a project's code. Exactly one of Files, Database, Command and Recorded is set.
type Request struct {
	Dir string // what relative paths start from, and where Command runs; empty means here

	Files    []string // source, .bc and .ll files
	Database string   // compile_commands.json, or a directory that holds it
	Command  string   // a shell command that builds the project
	Recorded *Record  // what Capture gave

	Flags []string // compiler flags, added to every unit's own

	// Exclude holds doublestar patterns of sources to leave out. As in
	// .gitignore, a directory stands for all within it, and a pattern without a
	// slash matches at any depth. Others start from Root.
	Exclude []string
	Root    string // empty means Dir

	// The rest serves Command alone, and all but Toolchain may be left out.
	Toolchain   Toolchain
	Environment []string  // added to the build's
	Output      io.Writer // receives the build's standard output and error
	Previous    *Record   // what Remember was last given for this Dir
	// Remember stores the record for next time. It is called even if the build
	// fails, since what did compile will not be compiled again.
	Remember func(*Record) error
}

// Plan is the code to analyse.
type Plan struct {
	Units []Unit
	// Targets lists, for each program or library, the indexes of the units that
	// are linked into it, in link order. A unit may be in several targets or in none.
	Targets [][]int
	// Libraries are the linker's flags for those of the system.
	Libraries []string
	Skipped   []Skip   // sources that belong to the build but cannot be analysed
	Excluded  []string // the sources that the request left out
	Notes     []string // to show as warnings
}

// Skip is a source file that is missing from a plan against the user's wish.
type Skip struct {
	Name   string // like Unit.Name
	Reason string
}

// Unit is one translation unit.
type Unit struct {
	Name     string   `json:"-"`      // Source as shown to the user
	Source   string   `json:"source"` // absolute
	Dir      string   `json:"dir"`    // where the compiler runs
	Language Language `json:"language"`
	Flags    []string `json:"flags,omitempty"`  // those that bear on the code's meaning
	Object   string   `json:"object,omitempty"` // what the user's build made of it

	// Text is the source as it was at the time Saved, if the build then deleted or overwrote it.
	Text  []byte    `json:"text,omitempty"`
	Saved time.Time `json:"saved,omitzero"`
}

// Load works out what to compile. The plan has at least one unit.
func Load(ctx context.Context, request Request) (*Plan, error) {
	if err := request.normalise(); err != nil {
		return nil, err
	}
	var (
		plan   Plan
		record *Record
		err    error
	)
	switch {
	case request.Recorded != nil:
		record = request.Recorded
	case request.Command != "":
		record, err = capture(ctx, request, &plan)
	case request.Database != "":
		record, err = readDatabase(absolute(request.Dir, request.Database))
	default:
		record, err = listFiles(request)
	}
	if err != nil {
		return nil, err
	}
	if err := plan.fill(record, request); err != nil {
		return nil, err
	}
	return &plan, nil
}

func (r *Request) normalise() (err error) {
	if r.Dir, err = filepath.Abs(r.Dir); err != nil {
		return err
	}
	r.Root = absolute(r.Dir, r.Root)
	for _, pattern := range r.Exclude {
		if !doublestar.ValidatePattern(pattern) {
			return &Error{fmt.Sprintf("the exclusion %q is not a valid pattern", pattern), "Write it like 'vendor' or 'tests/**/*.c'."}
		}
	}
	if r.Flags, err = expandResponseFiles(r.Dir, r.Flags); err != nil {
		return &Error{Problem: "cannot read the compiler flags: " + err.Error()}
	}
	return nil
}

// Excludes reports whether the request's patterns match an absolute path. Root must be set.
func (r *Request) Excludes(source string) bool {
	if len(r.Exclude) == 0 {
		return false
	}
	relative := displayName(r.Root, source)
	return slices.ContainsFunc(r.Exclude, func(pattern string) bool {
		pattern = strings.TrimSuffix(pattern, "/")
		name := relative
		switch {
		case filepath.IsAbs(pattern):
			name = source
		case strings.HasPrefix(pattern, "../"):
			name, _ = filepath.Rel(realPath(r.Root), realPath(source))
		case !strings.Contains(pattern, "/"):
			pattern = "**/" + pattern
		}
		return doublestar.MatchUnvalidated(filepath.Clean(pattern)+"/**", name+"/")
	})
}

// fill chooses the units from what a build did, in an order that does not
// depend on how a parallel build was scheduled.
func (p *Plan) fill(record *Record, request Request) error {
	extraFlags := parseArguments(request.Flags).flags
	compiled := slices.Clone(record.Units)
	slices.SortStableFunc(compiled, func(a, b Unit) int {
		return strings.Compare(a.Source+"\x00"+a.Object, b.Source+"\x00"+b.Object)
	})
	indexOf := map[string]int{}
	unitsOf := map[string][]int{} // by object file
	assembly := 0
	for _, unit := range compiled {
		if request.Excludes(unit.Source) {
			p.Excluded = append(p.Excluded, unit.Source)
			continue
		}
		if unit.Language == assembler {
			assembly++
			continue
		}
		unit.Name = displayName(request.Dir, unit.Source)
		unit.Flags = slices.Concat(unit.Flags, extraFlags)
		identity := unit.identity()
		index, seen := indexOf[identity]
		if !seen {
			index = len(p.Units)
			indexOf[identity] = index
			p.Units = append(p.Units, unit)
		}
		unitsOf[unit.Object] = append(unitsOf[unit.Object], index)
	}
	switch {
	case len(p.Units) == 0 && p.Excluded != nil:
		return &Error{"nothing to analyse: every source file is excluded", "The exclusions are: " + strings.Join(request.Exclude, " ")}
	case len(p.Units) == 0:
		return &Error{Problem: "nothing to analyse: the input holds no C or C++ file"}
	case assembly > 0:
		p.Notes = append(p.Notes, fmt.Sprintf("left out %s in assembly, which counts as unknown code", countOf(assembly, "file")))
	}
	p.Targets = linkTargets(record.Links, unitsOf)
	for _, link := range record.Links {
		p.Libraries = append(p.Libraries, link.Libraries...)
	}
	p.Libraries = withoutRepeats(p.Libraries)
	return nil
}

// identity is equal for compilations that give the same code to analyse, such
// as those of one file for a static and a shared library.
func (u Unit) identity() string {
	parts := []string{u.Source, string(u.Language), string(u.Text)}
	for _, flag := range u.Flags {
		if dir, ok := strings.CutPrefix(flag, "-I"); ok {
			flag = "-I" + absolute(u.Dir, dir)
		} else if !strings.HasPrefix(flag, "-") { // the path after -isystem or the like
			flag = absolute(u.Dir, flag)
		}
		if flag != "-I"+filepath.Dir(u.Source) && !marksSharedLibrary.MatchString(flag) {
			parts = append(parts, flag)
		}
	}
	return strings.Join(parts, "\x00")
}

func countOf(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
