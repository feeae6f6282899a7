package extsort

import (
	"encoding/json"
	"slices"

	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/state"
)

// Under a checkpoint, the runs on disk are in a file in its folder. It saves only which those are.

// savedRuns is how the runs differ from those that were last saved.
type savedRuns struct {
	Kept int    `json:"kept"` // how many of the first
	Runs []*run `json:"runs"`
}

// UseFolder is that of engine.Spilling.
func (s *Sorter) UseFolder(folder engine.SpillFolder, number int64) error {
	return s.space.UseFolder(folder, number)
}

// BeginCheckpoint is that of engine.Spilling. It moves all rows to disk. If that leaves it without a file, there is nothing to Save.
func (s *Sorter) BeginCheckpoint() (engine.Spilled, error) {
	if err := s.flush(&engine.Batch{Workers: max(len(s.inputs), 1)}, true); err != nil {
		return engine.Spilled{}, err
	}
	return s.space.BeginCheckpoint()
}

// Save is that of engine.Durable, for one part.
func (s *Sorter) Save(whole bool, write func(record []byte) error) error {
	if whole {
		s.saved = 0
	} else if s.saved > 0 && s.saved == len(s.disk) {
		return nil
	}
	record, err := json.Marshal(savedRuns{s.saved, s.disk[s.saved:]})
	if err != nil {
		return err
	}
	s.saved = len(s.disk)
	return write(record)
}

// Load is that of engine.Durable, for one part.
func (s *Sorter) Load(record []byte) (err error) {
	var saved savedRuns
	if json.Unmarshal(record, &saved) != nil || saved.Kept < 0 || saved.Kept > len(s.disk) || slices.Contains(saved.Runs, nil) {
		return state.ErrMalformed
	}
	for _, r := range saved.Runs {
		r.file, err = s.space.File()
	}
	s.disk = append(s.disk[:saved.Kept], saved.Runs...)
	s.saved, s.restored = len(s.disk), true
	return err
}

// adoptPages comes between the last Load and the first write.
func (s *Sorter) adoptPages() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := 0; s.restored && i < len(s.disk); i++ {
		s.space.Adopt(s.disk[i].Extent)
	}
	s.restored = false
}
