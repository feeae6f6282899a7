// Package spill lets state outgrow memory.
//
// An Operator wraps a keyed operator, and does nothing while the Pool has room. Once it must spill, it moves the state to a
// log-structured store on disk, as the records that a checkpoint would hold. From then on it splits each batch by the hash of the key.
// For each share it makes an empty operator, loads the keys that have input or a timer that is due, runs the batch, and stores what changed.
// To the wrapped operator that is a restart, so it needs no code for the disk.
package spill
