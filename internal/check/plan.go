package check

import (
	"context"
	"encoding/json"

	"github.com/memward/memward/internal/build"
)

func (r *run) request() build.Request {
	return build.Request{
		Dir: r.Dir, Files: r.Files, Database: r.Database, Command: r.Command, Flags: r.Flags,
		Exclude: r.Settings.Exclude, Root: r.Settings.ExcludeRoot,
		Toolchain: r.toolchain, Output: r.BuildOutput,
	}
}

func (r *run) plan(ctx context.Context) (*build.Plan, error) {
	request := r.request()
	if r.recorded != nil {
		request.Recorded, request.Dir, request.Root = r.recorded, r.sources.mirrored.Into(request.Dir), r.sources.mirrored.Into(request.Root)
	}
	if r.Command != "" {
		if err := r.recallBuild(ctx, &request); err != nil {
			return nil, err
		}
	}
	plan, err := build.Load(ctx, request)
	if err != nil {
		return nil, err
	}
	for _, note := range plan.Notes {
		r.Observer.Warn(note)
	}
	return plan, nil
}

// recallBuild lets earlier captures complete this one, since an up-to-date build compiles nothing.
func (r *run) recallBuild(ctx context.Context, request *build.Request) error {
	name := "build " + r.Dir
	stored, err := r.workspace.Record(ctx, name)
	if err != nil {
		return err
	}
	var previous build.Record
	if json.Unmarshal(stored, &previous) == nil {
		request.Previous = &previous
	}
	request.Remember = func(record *build.Record) error {
		data, err := json.Marshal(record)
		if err != nil {
			return err
		}
		// What an interrupted build did compile, it will not compile again.
		return r.workspace.SetRecord(context.WithoutCancel(ctx), name, data)
	}
	return nil
}
