package kafka

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/streamsql/streamsql/connectors"
	"github.com/streamsql/streamsql/connectors/kafka/cluster"
	"github.com/streamsql/streamsql/connectors/option"
)

var (
	topicNames = option.New(option.Spec{Name: "topic", Doc: "The topic. To read several, separate them with semicolons, as in `a;b`."},
		"names of letters, digits, '.', '_' and '-', separated by ';'", parseTopics)
	topicPattern = option.New(option.Spec{Name: "topic-pattern", Aliases: []string{"topic_pattern"}, Doc: "Reads each topic whose whole name matches."},
		"a regular expression", func(text string) (*regexp.Regexp, bool) {
			_, err := regexp.Compile(text)
			whole, _ := regexp.Compile("^(?:" + text + ")$")
			return whole, err == nil && whole != nil
		})
)

func parseTopics(text string) ([]string, bool) {
	names := slices.Compact(slices.Sorted(slices.Values(splitList(text))))
	return names, len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return !isTopic(name) })
}

func isTopic(name string) bool {
	const longest, allowed = 249, "abcdefghijklmnopqrstuvwxyz0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ._-"
	return name != "" && len(name) <= longest && strings.Trim(name, allowed) == ""
}

// subscription is the topics of a table: some names, or else a pattern.
type subscription struct {
	names   []string
	pattern *regexp.Regexp
	given   option.Given
}

func subscriptionOf(req connectors.Request, v option.Values) (subscription, error) {
	switch {
	case topicNames.In(v) && topicPattern.In(v):
		return subscription{}, topicPattern.Errorf(v, "contradicts %q; keep one", topicNames.Name)
	case topicPattern.In(v):
		return subscription{pattern: topicPattern.Of(v), given: topicPattern.Given(v)}, nil
	case topicNames.In(v):
		return subscription{names: topicNames.Of(v), given: topicNames.Given(v)}, nil
	case req.Table == "":
		return subscription{}, topicNames.Errorf(v, "is needed, as in kafka('localhost:9092', 'clicks')")
	}
	return subscription{}, topicNames.Errorf(v, "is needed, or else %q", topicPattern.Name)
}

func (s subscription) label() string {
	switch {
	case s.given.Secret:
		return "kafka"
	case s.pattern != nil:
		return fmt.Sprintf("kafka %q", s.given.Value)
	}
	return "kafka " + strings.Join(s.names, ";")
}

// shown returns what stands for a topic in messages and checkpoints, where its name may not.
func (s subscription) shown(topic string) string {
	if s.given.Secret {
		return digestOf(topic)
	}
	return topic
}

func digestOf(topic string) string { return fmt.Sprintf("#%012x", xxh3.HashString(topic)>>16) }

// list returns the partitions that there are now.
func (s subscription) list(ctx context.Context, client cluster.Client) (cluster.Metadata, error) {
	layout, err := client.Metadata(ctx, s.names, false)
	if s.pattern != nil {
		layout.Partitions = slices.DeleteFunc(layout.Partitions, func(p cluster.Partition) bool {
			return !s.pattern.MatchString(p.Topic) || p.Topic == usualMarkerTopic
		})
	}
	return layout, err
}

// missing returns the refusal for a topic that is named and not there, if any is.
func (s subscription) missing(layout cluster.Metadata, in *cluster.Config) error {
	for _, name := range s.names {
		if !layout.Has(name) {
			if s.given.Secret {
				name = "of the name given"
			}
			return cluster.Permanentf("%s has no topic %s; check the name, or create it", in, name)
		}
	}
	return nil
}
