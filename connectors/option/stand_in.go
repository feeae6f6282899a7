package option

import "slices"

// standIns are values of the usual types, the last for a JAAS login. Their hosts are in a domain that is reserved never to resolve.
var standIns = []string{"1", "1s", "unset", "unset.invalid:1", "https://unset.invalid", "postgresql://unset.invalid", "username=unset password=unset"}

// standIn returns a value that the option takes, in place of one that is Unset. With none, the option is left out.
func (s Spec) standIn(written string) (_ string, ok bool) {
	candidates := append([]string{written}, standIns...)
	if i := slices.IndexFunc(candidates, s.valid); i >= 0 && s.Default == "" {
		return candidates[i], true
	}
	return "", false
}
