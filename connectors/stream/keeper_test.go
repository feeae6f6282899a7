package stream

import (
	"context"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/connectors/records"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/engine"
)

func TestSampleLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, w := io.Pipe()
		go func() {
			defer w.Close()
			for _, piece := range []string{"\n", "a", "\nb\nc", "\nd"} {
				time.Sleep(time.Minute)
				_, _ = io.WriteString(w, piece)
			}
		}()
		s := Stream{Label: "pipe", Keeper: &Keeper{}, Connect: func(context.Context) (io.ReadCloser, error) { return r, nil }}
		codec := st.Must(records.Bind(connectors.Request{Options: st.Options("format=raw")}, []option.Spec{records.FormatOption("").Spec}, ""))

		impatient, cancel := context.WithTimeout(t.Context(), 90*time.Second)
		defer cancel()
		_, err := s.sample(impatient, codec)
		st.WantError(t, err, "deadline exceeded")
		for range 2 {
			if got := st.Must(s.sample(t.Context(), codec)); len(got) != 1 || string(got[0].Data) != "\na\nb\n" || got[0].AtEnd {
				t.Errorf("the sample is %+v", got)
			}
		}
		time.Sleep(time.Hour)
		st.WantRows(t, st.Must(st.Read(t, st.Must(s.Table(t.Context(), codec)), engine.Limit{})), "[]", "[a]", "[b]", "[c]", "[d]")
	})
}
