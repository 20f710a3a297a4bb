package check

import (
	"context"

	"github.com/memward/memward/internal/settings"
	"github.com/memward/memward/internal/workspace"
)

// Spare is the workspace's cache, for a job that only saves time by it. Where it cannot be used, that is a warning.
// It creates the workspace only to store something.
type Spare struct {
	ctx       context.Context
	settings  *settings.Settings
	warn      func(string)
	workspace *workspace.Workspace
	failed    bool
}

// NewSpare gives one that has to be closed.
func NewSpare(ctx context.Context, s *settings.Settings, warn func(string)) *Spare {
	return &Spare{ctx: ctx, settings: s, warn: warn}
}

func (s *Spare) open() bool {
	if s.workspace == nil && !s.failed {
		var err error
		s.workspace, err = workspace.Open(s.ctx, s.settings.Workspace, s.settings.CacheBytes)
		s.note(err)
	}
	return s.workspace != nil
}

func (s *Spare) note(err error) {
	if err != nil && !s.failed && s.ctx.Err() == nil {
		s.failed = true
		s.warn("the analysis is not saved: " + err.Error())
	}
}

// Get returns what was put under key.
func (s *Spare) Get(key workspace.Key) ([]byte, bool) {
	if !workspace.Exists(s.settings.Workspace) || !s.open() {
		return nil, false
	}
	return s.workspace.Get(s.ctx, key)
}

// Put stores data under key.
func (s *Spare) Put(key workspace.Key, data []byte) {
	if s.open() {
		s.note(s.workspace.Put(s.ctx, key, data))
	}
}

// Close trims the cache.
func (s *Spare) Close() {
	if s.workspace != nil {
		s.note(s.workspace.Close(context.WithoutCancel(s.ctx)))
	}
}
