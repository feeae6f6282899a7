package postgres

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/streamsql/streamsql/connectors/option"
	"github.com/streamsql/streamsql/engine"
	"github.com/streamsql/streamsql/engine/text"
)

var (
	lookupRetries = option.Int(option.Spec{
		Name: "lookup.max-retries", Doc: "How many times to retry a lookup during an outage. The default is to retry until it succeeds.",
	}, 0, math.MaxInt32)
	cacheKind = option.Enum(option.Spec{
		Name: "lookup.cache", Default: "NONE", Doc: "What a [lookup](#lookups) keeps between batches: nothing, recent keys, or the whole table.",
	}, "NONE", "PARTIAL", "FULL")

	cacheRows = option.Int(option.Spec{
		Name: "lookup.partial-cache.max-rows", Aliases: []string{"lookup.cache.max-rows"}, Doc: "The maximum number of cached rows. The least recently used keys are evicted first.",
	}, -1, math.MaxInt64)
	expireAfterWrite = option.Duration(option.Spec{
		Name: "lookup.partial-cache.expire-after-write", Aliases: []string{"lookup.cache.ttl"},
		Doc: "How long a key stays cached after it was fetched. The default is 10s if the cache has no other limit.",
	})
	expireAfterAccess = option.Duration(option.Spec{Name: "lookup.partial-cache.expire-after-access", Doc: "How long a key stays cached after its last use."})
	cacheMissingKey   = option.Bool(option.Spec{
		Name: "lookup.partial-cache.cache-missing-key", Aliases: []string{"lookup.cache.caching-missing-key"},
		Default: "true", Doc: "Whether a key that has no rows is cached too.",
	})

	reloadStrategy = option.Enum(option.Spec{
		Name: "lookup.full-cache.reload-strategy", Default: "PERIODIC", Doc: "Whether the table is reloaded each interval, or at a time of day.",
	}, "PERIODIC", "TIMED")
	reloadInterval = option.Duration(option.Spec{Name: "lookup.full-cache.periodic-reload.interval", Default: "10s", Doc: "The time between reloads."})
	scheduleMode   = option.Enum(option.Spec{
		Name: "lookup.full-cache.periodic-reload.schedule-mode", Default: "FIXED_DELAY", Doc: "Whether the interval counts from the end of a reload, or from its start.",
	}, "FIXED_DELAY", "FIXED_RATE")
	reloadTime = option.New(option.Spec{
		Name: "lookup.full-cache.timed-reload.iso-time", Doc: "The time of day of a reload. With no offset, it is in `time-zone`.",
	}, "a time such as 10:15, 10:15Z or 10:15+07:00", parseTimeOfDay)
	reloadDays = option.Int(option.Spec{Name: "lookup.full-cache.timed-reload.interval-in-days", Default: "1", Doc: "The number of days between timed reloads."}, 1, 36500)

	partialOptions  = []option.Spec{cacheRows.Spec, expireAfterWrite.Spec, expireAfterAccess.Spec, cacheMissingKey.Spec}
	periodicOptions = []option.Spec{reloadStrategy.Spec, reloadInterval.Spec, scheduleMode.Spec}
	cacheOptions    = slices.Concat(partialOptions, periodicOptions, []option.Spec{reloadTime.Spec, reloadDays.Spec})
)

// defaultExpiry keeps a partial cache that has no bound from growing forever.
const defaultExpiry = 10 * time.Second

// lookupOf returns the cache that the options ask for, and the names of those given that belong to another kind of cache.
func lookupOf(v option.Values, zone *time.Location) (l engine.LookupPolicy, unused []string, err error) {
	kind := cacheKind.Of(v)
	older := func(s option.Spec) bool { return s.In(v) && !strings.EqualFold(s.Given(v).Name, s.Name) }
	if kind == "NONE" && older(cacheRows.Spec) && older(expireAfterWrite.Spec) && cacheRows.Of(v) > 0 && expireAfterWrite.Of(v) > 0 {
		kind = "PARTIAL" // as in Flink, the two older names need no lookup.cache
	}
	var used []option.Spec
	switch {
	case kind == "PARTIAL":
		used = partialOptions
		l.Cache, err = partialCacheOf(v)
	case kind == "FULL" && reloadStrategy.Of(v) == "TIMED":
		used = []option.Spec{reloadStrategy.Spec, reloadTime.Spec, reloadDays.Spec}
		if l.Reload = reloadTime.Of(v).schedule(int(reloadDays.Of(v)), zone); !reloadTime.In(v) {
			err = reloadStrategy.Errorf(v, "is TIMED, so %q must be given", reloadTime.Name)
		}
	case kind == "FULL":
		used = periodicOptions
		l.Reload, err = periodicScheduleOf(v)
	}
	for _, s := range cacheOptions {
		if s.In(v) && !slices.ContainsFunc(used, func(u option.Spec) bool { return u.Name == s.Name }) {
			unused = append(unused, s.Given(v).Name)
		}
	}
	return l, unused, err
}

func partialCacheOf(v option.Values) (engine.LookupCache, error) {
	c := engine.LookupCache{
		MaxRows: cacheRows.Of(v), ExpireAfterWrite: expireAfterWrite.Of(v), ExpireAfterAccess: expireAfterAccess.Of(v), MissingKeys: cacheMissingKey.Of(v),
	}
	for _, o := range []option.Option[time.Duration]{expireAfterWrite, expireAfterAccess} {
		if o.In(v) && o.Of(v) <= 0 {
			return c, o.Errorf(v, "must be longer than zero")
		}
	}
	if cacheRows.In(v) && c.MaxRows == 0 {
		return engine.LookupCache{}, nil
	} else if !c.Enabled() {
		c.ExpireAfterWrite = defaultExpiry
	}
	return c, nil
}

func periodicScheduleOf(v option.Values) (engine.Schedule, error) {
	interval := reloadInterval.Of(v)
	if interval <= 0 {
		return nil, reloadInterval.Errorf(v, "must be longer than zero")
	} else if scheduleMode.Of(v) == "FIXED_RATE" {
		return engine.Every(interval), nil
	}
	return func(began time.Time, took time.Duration) time.Time { return began.Add(took + interval) }, nil
}

// timeOfDay has a zone only if an offset was written.
type timeOfDay struct {
	hour, minute, second int
	zone                 *time.Location
}

func parseTimeOfDay(written string) (timeOfDay, bool) {
	for _, layout := range []string{"15:04", "15:04:05", "15:04Z07:00", "15:04:05Z07:00"} {
		if t, err := time.ParseInLocation(layout, written, time.UTC); err == nil {
			at := timeOfDay{hour: t.Hour(), minute: t.Minute(), second: t.Second()}
			if strings.Contains(layout, "Z") {
				at.zone = t.Location()
			}
			return at, true
		}
	}
	return timeOfDay{}, false
}

// schedule has a reload at this time on each day whose number since 1970 is a multiple of days, so that restarts do not shift it.
func (at timeOfDay) schedule(days int, zone *time.Location) engine.Schedule {
	zone = cmp.Or(at.zone, zone)
	return func(began time.Time, _ time.Duration) time.Time {
		year, month, day := began.In(zone).Date()
		day -= int(text.DaysOf(year, int(month), day) % int64(days))
		for ; ; day += days {
			if next := time.Date(year, month, day, at.hour, at.minute, at.second, 0, zone); next.After(began) {
				return next
			}
		}
	}
}
