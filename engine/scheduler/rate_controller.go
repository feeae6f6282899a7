package scheduler

import "time"

const (
	firstRows = 50_000 // the cap before anything is known
	floorRows = 1000   // below this, a batch's fixed cost is most of its time

	proportional, integral, derivative = 0.8, 0.2, 0.05
)

// rateController caps the rows that a batch takes from an endless input, so that batches
// take about one interval and results stay fresh during a backlog. It is a PID controller
// of the rate: the error is how far the cap exceeds what the last batch achieved, and the
// integral is the work by which that batch overran its interval.
type rateController struct {
	interval  time.Duration
	rate      float64 // rows a second
	lastError float64
}

func newRateController(interval time.Duration) *rateController {
	return &rateController{interval: interval, rate: firstRows / interval.Seconds()}
}

// rows returns the cap for the next batch.
func (c *rateController) rows() int64 { return int64(c.rate*c.interval.Seconds() + 0.5) }

// listen is a Listener.
func (c *rateController) listen(e Event) {
	if batch, ok := e.(BatchCompleted); ok {
		var records int64
		for _, in := range batch.Inputs {
			records = max(records, in.BatchRecords)
		}
		c.update(records, batch.ProcessingDelay())
	}
}

func (c *rateController) update(records int64, took time.Duration) {
	// A batch that was small and on time says little of what a full one would cost.
	if records == 0 || took <= 0 || took <= c.interval && records < c.rows()/2 {
		return
	}
	achieved := float64(records) / took.Seconds()
	err := c.rate - achieved
	overrun := achieved * min(1, max(0, took-c.interval).Seconds()/c.interval.Seconds())
	c.rate -= proportional*err + integral*overrun + derivative*(err-c.lastError)
	c.rate = max(c.rate, floorRows/c.interval.Seconds())
	c.lastError = err
}
