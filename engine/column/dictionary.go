package column

// Dictionary gives a Vector's Codes their meaning: rows that have the same code under
// the same *Dictionary have the same value, in any chunk. Codes are less than Len.
type Dictionary struct{ Len int }
