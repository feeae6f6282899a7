package scheduler

import "github.com/streamsql/streamsql/engine"

// InputInfo is how an input stands after a batch.
type InputInfo struct {
	engine.InputStatus
	BatchRecords int64
}

// inputInfoTracker counts each batch's records, which are known only once they are decoded.
type inputInfoTracker struct {
	inputs []*engine.InputStream
	before []int64
}

func newInputInfoTracker(inputs []*engine.InputStream) *inputInfoTracker {
	return &inputInfoTracker{inputs, make([]int64, len(inputs))}
}

// report is called once after each batch.
func (t *inputInfoTracker) report() []InputInfo {
	infos := make([]InputInfo, len(t.inputs))
	for i, in := range t.inputs {
		status := in.Status()
		infos[i] = InputInfo{status, status.Records - t.before[i]}
		t.before[i] = status.Records
	}
	return infos
}
