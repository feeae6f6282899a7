package mqtt

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/eclipse/paho.golang/packets"

	"github.com/streamsql/streamsql/connectors/message"
)

const (
	// publishWindow is how many messages may wait for the broker's answer, if it allows so many.
	publishWindow = 2048
	// maxPacketBytes is the protocol's limit, and packetOverhead the most that a PUBLISH adds to its topic and payload.
	maxPacketBytes, packetOverhead = 256 << 20, 10
)

// publisher has no session: the sink sends again what a lost connection has left unanswered.
type publisher struct {
	*connection
	window, maxBytes int
}

func (t *table) newPublisher(ctx context.Context, _ message.Publisher) (message.Publisher, error) {
	c, err := t.connect(ctx, t.idWith(randomEnding()), 0)
	if err != nil {
		return nil, err
	}
	p, limits := &publisher{c, publishWindow, maxPacketBytes}, c.granted.Properties
	if limits.ReceiveMaximum != nil {
		p.window = max(1, min(p.window, int(*limits.ReceiveMaximum)))
	}
	if limits.MaximumPacketSize != nil {
		p.maxBytes = min(p.maxBytes, int(*limits.MaximumPacketSize))
	}
	if limits.MaximumQOS != nil && *limits.MaximumQOS == 0 {
		p.Close()
		return nil, errors.New("the broker takes only QoS 0, at which it confirms no message; allow QoS 1 there")
	}
	return p, nil
}

func (*publisher) Deduplicates() bool { return false }

func (p *publisher) Close() { p.disconnect(nil) }

func packetID(index int) uint16 { return uint16(index%math.MaxUint16) + 1 }

func (p *publisher) Publish(ctx context.Context, messages []message.Outgoing, settle func(refusal error) error) error {
	defer context.AfterFunc(ctx, p.interrupt)()
	retains := retain.Of(p.Values)
	refusals := map[uint16]error{} // of each message that has been answered and is not yet settled
	for settled, sent := 0, 0; settled < len(messages); {
		for ; sent < min(len(messages), settled+p.window); sent++ {
			if m := messages[sent]; len(m.Topic)+len(m.Payload)+packetOverhead > p.maxBytes {
				refusals[packetID(sent)] = fmt.Errorf("its message has %d bytes, and the broker takes packets of at most %d", len(m.Payload), p.maxBytes)
			} else {
				p.send(&packets.Publish{Topic: m.Topic, Payload: m.Payload, QoS: 1, PacketID: packetID(sent), Retain: retains})
			}
		}
		var err error
		if refusal, answered := refusals[packetID(settled)]; answered {
			delete(refusals, packetID(settled))
			settled, err = settled+1, settle(refusal)
		} else {
			err = p.readAnswer(refusals)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *publisher) readAnswer(refusals map[uint16]error) error {
	packet, err := p.read()
	answer, ok := packet.(*packets.Puback)
	switch {
	case !ok:
		return err
	case answer.ReasonCode < packets.PubackUnspecifiedError:
		refusals[answer.PacketID] = nil
	case answer.ReasonCode == packets.PubackTopicNameInvalid, answer.ReasonCode == packets.PubackPayloadFormatInvalid, answer.ReasonCode == packets.DisconnectPacketTooLarge:
		refusals[answer.PacketID] = refused("its message", answer.ReasonCode, reasonOf(answer.ReasonCode))
	default:
		return refused("a message", answer.ReasonCode, reasonOf(answer.ReasonCode))
	}
	return nil
}

// reasonOf names a code, which means the same in every packet. The library has short names only for those of a DISCONNECT.
func reasonOf(code byte) string { return (&packets.Disconnect{ReasonCode: code}).Reason() }
