package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net"
	"strings"
)

// load is what a program is to do in one step: hold so many requests, cache so many entries, and take so many new requests.
type load struct{ held, cached, work int }

// scenario gives the load at a share of the run. Each is healthy, and each makes memory grow for a while.
type scenario struct {
	name string
	at   func(share float64) load
}

func scenarios() []scenario {
	upTo := func(top, share float64) int { return int(top * min(share, 1)) }
	return []scenario{
		{"warm-up", func(t float64) load { return load{100 + upTo(2500, 5*t), int(20000 * (1 - math.Exp(-8*t))), 40} }},
		{"cache", func(t float64) load { return load{150, upTo(15000, t/0.6), 40} }},
		{"ramp", func(t float64) load { return load{50 + upTo(6000, t*t), 500, 12 + upTo(48, t)} }},
		{"bursts", func(t float64) load {
			isBusy := int(t*14) % 2
			return load{100 + 1200*isBusy, 3000 * int(t*3), 8 + 50*isBusy}
		}},
	}
}

// program is one of Debian's, with a way to give it load.
type program struct {
	name, setup, command string
	// open gives the function for a step. It gets standard input, and the job for its port.
	open func(ctx context.Context, j *job, input io.Writer) (func(load) error, error)
	// isServer says that it ends with SIGTERM, and not with its input.
	isServer bool
}

func programs() []program {
	return []program{
		{name: "lua", command: "lua5.4 $WORKLOADS/serve.lua", open: byLines},
		{name: "python", setup: "export PYTHONMALLOC=malloc; ", command: "/usr/bin/python3 $WORKLOADS/serve.py", open: byLines},
		{name: "perl", command: "perl $WORKLOADS/serve.pl", open: byLines},
		{name: "php", setup: "export USE_ZEND_ALLOC=0; ", command: "php -n $WORKLOADS/serve.php", open: byLines},
		{name: "ruby", command: "ruby --disable-gems $WORKLOADS/serve.rb", open: byLines},
		{name: "gawk", command: "gawk -f $WORKLOADS/serve.awk", open: byLines},
		{name: "bash", command: "bash $WORKLOADS/serve.bash", open: byLines},
		{name: "jq", command: "jq -Rn -f $WORKLOADS/serve.jq", open: byLines},
		{name: "sqlite", command: "sqlite3", open: bySQL},
		{name: "xmllint", setup: "echo '<shop><cache/><queue/></shop>' >shop.xml; ", command: "xmllint --shell shop.xml", open: byXPath},
		{name: "redis", command: redis, open: byRedis, isServer: true},
		{name: "nginx", setup: nginxSetup, command: nginx, open: byHTTP, isServer: true},
	}
}

func byLines(_ context.Context, _ *job, input io.Writer) (func(load) error, error) {
	return func(l load) error {
		_, err := fmt.Fprintln(input, l.held, l.cached, l.work)
		return err
	}, nil
}

func bySQL(_ context.Context, _ *job, input io.Writer) (func(load) error, error) {
	_, err := io.WriteString(input, "create table queue(id integer primary key, body); create index bodies on queue(body); create table cache(id integer primary key, value);\n")
	last, cached := 0, 0
	return func(l load) error {
		var text strings.Builder
		for range l.work / 4 {
			last++
			fmt.Fprintf(&text, "insert into queue values(%d, json_object('path', upper('/item/%[1]d'), 'pad', hex(randomblob(90))));\n", last)
		}
		fmt.Fprintf(&text, "delete from queue where id < %d; select group_concat(body) like 'x' from (select * from queue order by id desc limit 9) order by 1;\n", last-l.held/4)
		fmt.Fprintf(&text, "insert into cache select value, zeroblob(200) from generate_series(%d, %d);\n", cached+1, l.cached)
		cached = max(cached, l.cached)
		_, err := io.WriteString(input, text.String())
		return err
	}, err
}

// byXPath can only replace a whole element's content, so its cache grows in steps.
func byXPath(_ context.Context, _ *job, input io.Writer) (func(load) error, error) {
	const shelves = 400
	filled := 0
	_, err := io.WriteString(input, "cd /shop/cache\nset "+strings.Repeat("<s/>", 20)+"\n")
	for i := 1; i <= 20 && err == nil; i++ {
		_, err = fmt.Fprintf(input, "cd /shop/cache/s[%d]\nset %s\n", i, strings.Repeat("<t/>", shelves/20))
	}
	return func(l load) error {
		var text strings.Builder
		for ; filled < min(shelves, l.cached/50); filled++ {
			fmt.Fprintf(&text, "cd /shop/cache/s[%d]/t[%d]\nset %s\n", filled/20+1, filled%20+1, strings.Repeat(`<e k="v">w</e>`, 25))
		}
		for i := range l.work / 8 {
			fmt.Fprintf(&text, "cd /shop/queue\nset %s\nxpath concat(count(//queue/r[@id > %d]), normalize-space(.))\n", strings.Repeat(`<r id="7">get it</r>`, 3+min(15, l.held/300)), i)
		}
		_, err := io.WriteString(input, text.String())
		return err
	}, err
}

func dialAndDiscard(ctx context.Context, j *job) (net.Conn, error) {
	connection, err := j.dial(ctx)
	if err == nil {
		go func() {
			_, _ = io.Copy(io.Discard, connection) // until either side closes it
			connection.Close()
		}()
	}
	return connection, err
}

func byRedis(ctx context.Context, j *job, _ io.Writer) (func(load) error, error) {
	connection, err := dialAndDiscard(ctx, j)
	last, cached := 0, 0
	return func(l load) error {
		var text strings.Builder
		for i := range l.work {
			last++
			fmt.Fprintf(&text, "set r%d %s px %d\r\nlpush log %[1]d\r\nzadd ranks %[1]d m%[4]d\r\nget r%[1]d\r\nhset h%[4]d f %[1]d\r\n", last, strings.Repeat("x", 1+i*7%300), 10*l.held/l.work+1, rand.IntN(500))
		}
		for ; cached < l.cached; cached++ {
			fmt.Fprintf(&text, "append c%d %0200d\r\n", cached, cached)
		}
		fmt.Fprintf(&text, "ltrim log 0 %d\r\nsort log limit 0 5\r\neval 'return cjson.encode({%[1]d})' 0\r\n", min(l.held, 300))
		_, err := io.WriteString(connection, text.String())
		return err
	}, err
}

func byHTTP(ctx context.Context, j *job, _ io.Writer) (func(load) error, error) {
	var connections []net.Conn
	cached := 0
	return func(l load) error {
		connection, err := dialAndDiscard(ctx, j)
		if err != nil {
			return err
		}
		for connections = append(connections, connection); len(connections) > 1+l.held/20; connections = connections[1:] {
			connections[0].Close()
		}
		get := func(path string) {
			// The server may have closed it.
			fmt.Fprintf(connections[rand.IntN(len(connections))], "GET %s HTTP/1.1\r\nHost: h\r\nAccept-Encoding: gzip\r\n\r\n", path)
		}
		for get("/BSD"); cached < l.cached/2; cached++ {
			get(fmt.Sprint("/missing/", cached))
		}
		for i := range l.work / 4 {
			get(fmt.Sprint("/item/", i))
		}
		return nil
	}, nil
}
