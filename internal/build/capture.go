package build

import "context"

func capture(context.Context, Request, *Plan) (*Record, error) {
	return nil, &Error{Problem: "capturing a build is not written yet"}
}
