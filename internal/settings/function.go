package settings

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const mostArguments = 64

// Function is a [[function]] entry: what one of the user's functions does with memory.
// Arguments count from 1. It has the fields of scan.Declaration.
type Function struct {
	Name              string
	Allocates         bool
	Size              []int
	Zeroed, NeverNull bool
	Frees             int
	Family            string
	Takes, Borrows    []int
	NoReturn          bool
}

func (f *Function) fields() map[string]any {
	return map[string]any{
		"name": &f.Name, "allocates": &f.Allocates, "size": &f.Size, "zeroed": &f.Zeroed,
		"never-null": &f.NeverNull, "frees": &f.Frees, "family": &f.Family,
		"takes": &f.Takes, "borrows": &f.Borrows, "no-return": &f.NoReturn,
	}
}

func (s *Settings) declare(f Function) error {
	if err := f.validate(); err != nil {
		return err
	}
	if slices.ContainsFunc(s.Functions, func(other Function) bool { return other.Name == f.Name }) {
		return fmt.Errorf("'%s' is declared twice\n  Merge the two entries", f.Name)
	}
	s.Functions = append(s.Functions, f)
	return nil
}

func (f *Function) set(key string, raw any) error {
	var ok bool
	var wanted string
	switch field := f.fields()[key].(type) {
	case *string:
		*field, ok = raw.(string)
		wanted = "a name in quotes"
	case *bool:
		*field, ok = raw.(bool)
		wanted = "true or false"
	case *int:
		*field, ok = argument(raw)
		wanted = "the number of one argument, counting from 1"
	case *[]int:
		*field, ok = arguments(raw)
		wanted = "the numbers of arguments, counting from 1, such as [1, 2]"
	default:
		err := unknownKey(key, slices.Sorted(maps.Keys(f.fields())))
		if slices.ContainsFunc(Options(), func(o Option) bool { return o.Name == key }) {
			err = fmt.Errorf("'%s' is not a key of [[function]]\n  Move it above the first [[function]]", key)
		}
		return err
	}
	if !ok {
		return fmt.Errorf("%s: cannot use '%v'\n  Give %s", key, raw, wanted)
	}
	return nil
}

func argument(raw any) (int, bool) {
	n, ok := raw.(int64)
	return int(n), ok && n >= 1 && n <= mostArguments
}

func arguments(raw any) ([]int, bool) {
	items, isList := raw.([]any)
	if !isList {
		items = []any{raw}
	}
	var numbers []int
	for _, item := range items {
		n, ok := argument(item)
		if !ok {
			return nil, false
		}
		numbers = append(numbers, n)
	}
	return numbers, true
}

func (f *Function) validate() error {
	roles := slices.Concat(f.Takes, f.Borrows, []int{f.Frees})
	slices.Sort(roles)
	managesBlocks := f.Allocates || f.Frees != 0
	switch {
	case f.Name == "":
		return errors.New("the function has no name\n  Add: name = \"NAME\"")
	case strings.ContainsAny(f.Name, " \t()*"):
		return fmt.Errorf("'%s' is not a function's name\n  Give the bare name, without types, spaces or wildcards", f.Name)
	case !f.Allocates && (f.Size != nil || f.Zeroed || f.NeverNull):
		return fmt.Errorf("'%s' has size, zeroed or never-null, but does not allocate\n  Add: allocates = true", f.Name)
	case f.Family != "" && !managesBlocks:
		return fmt.Errorf("'%s' has a family, but neither allocates nor frees\n  Add allocates or frees, or remove family", f.Name)
	case f.NoReturn && f.Allocates:
		return fmt.Errorf("'%s' returns a block, but never returns\n  Remove allocates or no-return", f.Name)
	case len(slices.Compact(roles)) < len(roles):
		return fmt.Errorf("'%s' gives one argument two roles\n  Name each argument once among frees, takes and borrows", f.Name)
	case !managesBlocks && !f.NoReturn && len(f.Takes)+len(f.Borrows) == 0:
		return fmt.Errorf("'%s' declares nothing\n  Add allocates, frees, takes, borrows or no-return", f.Name)
	}
	return nil
}
