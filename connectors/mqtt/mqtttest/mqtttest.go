// Package mqtttest gives a test a Mosquitto broker of its own, and paho's client as the other party.
package mqtttest

import (
	"context"
	"crypto/rand"
	"net"
	"os/user"
	"strings"
	"testing"

	"github.com/eclipse/paho.golang/packets"
	"github.com/eclipse/paho.golang/paho"

	st "github.com/streamsql/streamsql/connectors/sourcetest"
	"github.com/streamsql/streamsql/connectors/testenv"
)

// Broker is a running broker, which saves its sessions when it goes Down. Each method has a connection of its own.
type Broker struct {
	*testenv.Daemon
	topics, payloads []string
	// recorded has the last payload that came with each packet ID. One that comes as Read disconnects is sent again.
	recorded map[uint16]string
}

// Start starts a broker with some more lines of configuration, or skips the test if mosquitto is not installed.
func Start(t testing.TB, config ...string) *Broker {
	t.Helper()
	return &Broker{recorded: map[uint16]string{}, Daemon: testenv.StartDaemon(t, "mosquitto", "user "+st.Must(user.Current()).Username+`
listener {port} {host}
allow_anonymous true
persistence true
persistence_location {dir}/
max_queued_messages 0
set_tcp_nodelay true
`+strings.Join(config, "\n")+"\n")}
}

// With calls a function with a client. Given an ID, that has a session which lasts, and passes each message to received.
func (b *Broker) With(id string, received func(*paho.Publish), use func(*paho.Client)) {
	client := paho.NewClient(paho.ClientConfig{
		Conn:              packets.NewThreadSafeConn(st.Must(net.Dial("tcp", b.Addr))),
		OnPublishReceived: []func(paho.PublishReceived) (bool, error){func(p paho.PublishReceived) (bool, error) { received(p.Packet); return true, nil }},
	})
	hello := &paho.Connect{ClientID: id, CleanStart: id == "", KeepAlive: 60}
	if id != "" {
		hello.Properties = &paho.ConnectProperties{SessionExpiryInterval: new(uint32(3600)), ReceiveMaximum: new(uint16(60_000)), RequestProblemInfo: true}
	}
	st.Must(client.Connect(context.Background(), hello))
	use(client)
	st.Must(client.Publish(context.Background(), &paho.Publish{Topic: "none", QoS: 1})) // whose answer follows all that came before
	st.Must(0, client.Disconnect(&paho.Disconnect{}))
}

// Publish returns once the broker has some messages, at QoS 1.
func (b *Broker) Publish(topic string, payloads ...string) {
	b.With("", nil, func(client *paho.Client) {
		for _, p := range payloads {
			st.Must(client.PublishWithOptions(context.Background(), &paho.Publish{Topic: topic, QoS: 1, Payload: []byte(p)},
				paho.PublishOptions{Method: paho.PublishMethod_AsyncSend}))
		}
	})
}

// Subscribe makes the session of an ID keep the messages of some filters.
func (b *Broker) Subscribe(id string, filters ...string) {
	b.With(id, nil, func(client *paho.Client) {
		for _, filter := range filters {
			st.Must(client.Subscribe(context.Background(), &paho.Subscribe{Subscriptions: []paho.SubscribeOptions{{Topic: filter, QoS: 1}}}))
		}
	})
}

const recorder, endTopic = "recorder", "end"

// Record makes Read return the messages of a filter from now on.
func (b *Broker) Record(filter string) { b.Subscribe(recorder, filter, endTopic) }

// Read returns the topic and the payload of each message that has been recorded.
func (b *Broker) Read() (topics, payloads []string) {
	mark, ended := rand.Text(), make(chan struct{})
	b.Publish(endTopic, mark)
	b.With(recorder, func(p *paho.Publish) {
		if string(p.Payload) == mark {
			close(ended)
		} else if again := p.Duplicate() && b.recorded[p.PacketID] == string(p.Payload); p.Topic != endTopic && !again {
			b.recorded[p.PacketID] = string(p.Payload)
			b.topics, b.payloads = append(b.topics, p.Topic), append(b.payloads, string(p.Payload))
		}
	}, func(*paho.Client) { <-ended })
	return b.topics, b.payloads
}
