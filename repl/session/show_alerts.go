package session

import (
	"time"

	"github.com/streamsql/streamsql/connectors/alert"
	"github.com/streamsql/streamsql/engine/text"
	"github.com/streamsql/streamsql/repl/runtime"
	"github.com/streamsql/streamsql/repl/setting"
)

// showAlerts gives a row for each key that is pending or firing, and one for each alert that has none, has failed or was stopped.
func (s *Session) showAlerts(x *runtime.Execution) error {
	var rows [][]string
	zone := setting.TimeZone.Of(x.Settings.Values)
	for _, o := range s.Runtime.Catalog.Alerts.All() {
		var instances []alert.Instance
		var unsent int
		if o.Alert != nil { // or a workspace has not started it
			instances, unsent = o.Alert.Instances()
		}
		if unsent > 0 {
			defer x.Notef("The alert %s has %s to post.", o.Name, text.Count(int64(unsent), "message"))
		}
		for _, j := range s.Runtime.StaleViews(o) {
			defer x.Notef("The alert %s reads old rows. %s", o.Name, j.Staleness())
		}
		state := "finished"
		if j := s.Runtime.JobOf(o); j != nil {
			state = j.State()
		}
		switch {
		case state == "running" && len(instances) == 0:
			instances = []alert.Instance{{State: "ok"}}
		case state == "failed", state == "stopped", len(instances) == 0:
			instances = []alert.Instance{{State: state}}
		}
		for _, in := range instances {
			since := ""
			if !in.Since.IsZero() {
				since = in.Since.In(zone).Format(time.DateTime)
			}
			rows = append(rows, []string{o.Name, in.State, since, s.Runtime.Secrets.Redact(in.Text)})
		}
	}
	return printList(x, []string{"name", "state", "since", "text"}, rows)
}
