package connectors

import "errors"

// Cause returns what the system said, without the path or address that
// the standard library wraps it in, which may have come from the environment.
func Cause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
