package exchange

// An operator that has nothing to emit yet may leave its input in the exchange, and take it all at once later.

// Hold makes the next Fill add to the changes that are there. None of them may have been received.
func (x *Exchange) Hold() { x.holding = true }

// SentTo measures all the changes in some exchanges that have been filled.
func SentTo(exchanges ...*Exchange) (total Sent) {
	for _, x := range exchanges {
		for _, o := range x.filled {
			total = Sent{total.Plus(o.sent.StateSize), total.Weighted || o.sent.Weighted}
		}
	}
	return total
}

// DisownPages gives up memory that the next Fill would have reused, so that Release can free it.
func (x *Exchange) DisownPages() {
	for _, o := range x.filled {
		o.pages, o.pagesUsed = nil, 0
	}
}

// Release forgets a key group's changes. Other workers may be receiving other key groups.
func (x *Exchange) Release(group int) {
	for _, o := range x.filled {
		o.groups[group] = partitionBuffer{}
	}
}
