package message

import (
	"fmt"
	"strings"
	"testing"

	"github.com/streamsql/streamsql/connectors"
	st "github.com/streamsql/streamsql/connectors/sourcetest"
)

func TestAPasswordLeavesTheMachineOnlyOverTLS(t *testing.T) {
	address := AddressOption("mqtt:1883", "mqtts:8883")
	for options, want := range map[string]string{
		"broker.test":                          "[broker.test:1883] false",
		"broker.test password=x":               "[broker.test:8883] true",
		"localhost,broker.test:1 password=x":   "[localhost:8883 broker.test:1] true",
		"mqtt://broker.test password=x":        "[broker.test:1883] false",
		"localhost,[::1],127.0.0.1 password=x": "[localhost:1883 [::1]:1883 127.0.0.1:1883] false",
		"mqtts://localhost/":                   "[localhost:8883] true",
	} {
		table := st.Must(Bind(connectors.Request{Options: st.Options(strings.Fields("address=" + options)...)}, address.Options()))
		server := st.Must(address.ServerOf(table))
		st.WantRows(t, []string{fmt.Sprint(server.Hosts, st.Must(server.TLS()) != nil)}, want)
	}
}
