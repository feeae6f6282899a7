//go:build unix

package main

import (
	"bufio"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// The input is an auction stream in the proportions of the Nexmark benchmark (JSON Lines),
// a web access log (CSV) and running text. Each table is a folder of two files in time
// order, like a topic with two partitions.

const (
	partitions      = 2
	eventsPerSecond = 10_000
	firstID         = 1000
)

var (
	start = time.Date(2026, 3, 1, 7, 58, 0, 0, time.UTC)
	rng   *rand.Rand
)

// table deals rows to its partition files in turn.
type table struct {
	files   []*os.File
	writers []*bufio.Writer
	rows    int
}

func create(dir, name, ext string) *table {
	check(os.MkdirAll(filepath.Join(dir, name), 0o755))
	t := &table{}
	for p := range partitions {
		f, err := os.Create(filepath.Join(dir, name, fmt.Sprintf("part-%d.%s", p, ext)))
		check(err)
		t.files = append(t.files, f)
		t.writers = append(t.writers, bufio.NewWriterSize(f, 1<<20))
	}
	return t
}

func (t *table) row(format string, args ...any) {
	fmt.Fprintf(t.writers[t.rows%partitions], format+"\n", args...)
	t.rows++
}

func (t *table) close() {
	for p, f := range t.files {
		check(t.writers[p].Flush())
		check(f.Close())
	}
}

func letters(least, most int) string {
	b := make([]byte, least+rng.IntN(most-least+1))
	for i := range b {
		b[i] = byte('a' + rng.IntN(26))
	}
	return string(b)
}

func pick[T any](from ...T) T { return from[rng.IntN(len(from))] }

func price() int { return int(math.Round(math.Pow(10, rng.Float64()*6) * 100)) }

func stamp(ms int) string {
	return start.Add(time.Duration(ms) * time.Millisecond).Format("2006-01-02 15:04:05.000")
}

// recent picks the current hot id with probability 1-1/odds, else one of the newest span ids.
func recent(count, span, odds int) int {
	if rng.IntN(odds) > 0 {
		return firstID + (count-1)/100*100
	}
	span = min(span, count)
	return firstID + count - span + rng.IntN(span+10)
}

func auctions(dir string, events int) {
	person, auction, bid := create(dir, "person", "jsonl"), create(dir, "auction", "jsonl"), create(dir, "bid", "jsonl")
	channels, urls := make([]string, 10_004), make([]string, 10_004)
	copy(channels, []string{"Google", "Facebook", "Baidu", "Apple"})
	for i := range channels {
		urls[i] = fmt.Sprintf("https://shop.example/%s/%s/%s/item.htm?query=1", letters(3, 5), letters(3, 5), letters(3, 5))
		if i >= 4 {
			channels[i] = fmt.Sprint("channel-", i)
			if rng.IntN(10) > 0 {
				urls[i] += fmt.Sprint("&channel_id=", rng.Int32())
			}
		}
	}
	for n := range events {
		ms := n * 1000 / eventsPerSecond
		switch slot := n % 50; {
		case slot == 0:
			person.row(`{"id":%d,"name":"%s %s","email":"%s@%s.example","card":"%016d","city":"%s","state":"%s","ts":"%s","extra":"%s"}`,
				firstID+person.rows, letters(4, 6), letters(5, 7), letters(3, 7), letters(3, 5), rng.Int64N(1e16),
				pick("Tucson", "Fresno", "Boise", "Salem", "Tacoma", "Casper"), pick("AZ", "CA", "ID", "OR", "WA", "WY"),
				stamp(ms), letters(110, 160))
		case slot < 4:
			opening := price()
			auction.row(`{"id":%d,"item":"%s","description":"%s","opening":%d,"reserve":%d,"ts":"%s","expires":"%s","seller":%d,"category":%d,"extra":"%s"}`,
				firstID+auction.rows, letters(3, 20), letters(3, 100), opening, opening+price(), stamp(ms),
				stamp(ms+1+rng.IntN(333)), recent(person.rows, 1000, 4), 10+rng.IntN(5), letters(310, 470))
		default:
			c := pick(rng.IntN(4), 4+rng.IntN(10_000))
			bid.row(`{"auction":%d,"bidder":%d,"price":%d,"channel":"%s","url":"%s","ts":"%s","extra":"%s"}`,
				recent(auction.rows, 100, 2), recent(person.rows, 1000, 4)+1, price(), channels[c], urls[c], stamp(ms), letters(54, 82))
		}
	}
	person.close()
	auction.close()
	bid.close()
}

func accessLog(dir string, events int) {
	t := create(dir, "access", "csv")
	paths := make([]string, 20_000)
	for i := range paths {
		paths[i] = "/" + pick("api", "static", "shop", "blog") + "/" + letters(4, 16)
	}
	path, client := rand.NewZipf(rng, 1.2, 4, uint64(len(paths)-1)), rand.NewZipf(rng, 1.05, 50, 1<<20)
	for n := range events {
		c := client.Uint64()
		t.row(`%s,10.%d.%d.%d,%s,%s,%d,%d,%.3f,%s`, stamp(n*1000/eventsPerSecond), c>>16, c>>8&255, c&255,
			pick("GET", "GET", "GET", "POST"), paths[path.Uint64()], pick(200, 200, 200, 200, 200, 200, 304, 404, 500),
			rng.IntN(50_000), rng.ExpFloat64()*40,
			pick("curl/8.5.0", `"Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko)"`, "Go-http-client/2.0"))
	}
	t.close()
}

func runningText(dir string, lines int) {
	t := create(dir, "lines", "txt")
	words := make([]string, 200_000)
	for i := range words {
		words[i] = letters(2, 10)
	}
	zipf := rand.NewZipf(rng, 1.1, 2, uint64(len(words)-1))
	var line []byte
	for range lines {
		line = line[:0]
		for range 5 + rng.IntN(11) {
			line = append(append(line, words[zipf.Uint64()]...), ' ')
		}
		t.row("%s", line[:len(line)-1])
	}
	t.close()
}

// textInput returns the folder of the text files, with any extra table that a query names.
func (b *bench) textInput(events int, sql string) string {
	dir := filepath.Join(os.TempDir(), "streamsql-bench", fmt.Sprintf("%d-%d", events, b.seed))
	b.ensure(dir, func(partial string) {
		auctions(partial, events)
		accessLog(partial, events)
		runningText(partial, events*2/5)
	})
	for name, write := range extraTables {
		if strings.Contains(sql, "${DATA}/"+name) {
			b.ensure(filepath.Join(dir, name), func(partial string) { write(create(partial, "", "jsonl"), events) })
		}
	}
	return dir
}

// parquetInput returns the folder of a shop's tables. DuckDB writes them, so that their layout does not favor streamsql.
func (b *bench) parquetInput(events int, _ string) string {
	dir := filepath.Join(os.TempDir(), "streamsql-bench", fmt.Sprintf("parquet-%d-%d", events, b.seed))
	b.ensure(dir, func(partial string) {
		check(os.MkdirAll(partial, 0o755))
		values := strings.NewReplacer("${DATA}", partial, "${ORDERS}", fmt.Sprint(events*3/10), "${SEED}", fmt.Sprint(b.seed))
		check(command(b.duckdb, "-c", values.Replace(read("testdata/bench/parquet/generate.duckdb.sql"))).Run())
	})
	return dir
}

// ensure has a folder written, unless an earlier run finished it.
func (b *bench) ensure(dir string, write func(partial string)) {
	if _, err := os.Stat(dir); err != nil {
		rng = rand.New(rand.NewPCG(b.seed, 0))
		write(dir + ".partial")
		check(os.Rename(dir+".partial", dir))
	}
}
