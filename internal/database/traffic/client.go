package traffic

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/host/sleep"
)

// client is one writer or the reader.
type client struct {
	traffic *Traffic
	shift   *shift
	number  int
}

var errCutOff = errors.New("no answer by the time that the clients stopped")

// follow keeps a connection open to some server behind the Service, and has work
// use each until it returns. failed is told when there is none to be had.
func (c *client) follow(work func(backend, *sql.Conn), failed func(to backend, began time.Time, err error)) {
	var open sync.Map
	isOpen := func(b backend) bool {
		_, found := open.Load(b)
		return found
	}
	for turn := c.number; c.shift.working.Err() == nil; _ = sleep.For(c.shift.working, pace) {
		switch backends := c.traffic.service.backends(); {
		case len(backends) == 0:
			failed(backend{}, time.Now(), errNoEndpoints)
		case !slices.ContainsFunc(backends, isOpen):
			b, began := backends[turn%len(backends)], time.Now()
			turn++
			open.Store(b, true)
			c.shift.clients.Go(func() {
				defer open.Delete(b)
				if err := c.connect(b, work); err != nil {
					failed(b, began, err)
				}
			})
		}
	}
}

func (c *client) connect(b backend, work func(backend, *sql.Conn)) error {
	config := c.traffic.table.login()
	config.Addr = b.address.String()
	config.DialFunc = func(ctx context.Context, _, _ string) (net.Conn, error) {
		return c.traffic.options.Dial(ctx, b.address)
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return err
	}
	db := sql.OpenDB(connector)
	defer db.Close()
	conn, err := db.Conn(c.shift.listening)
	if err != nil {
		return err
	}
	defer conn.Close()
	work(b, conn)
	return nil
}

// atPace calls statement until it returns false or the clients stop.
func (c *client) atPace(statement func(began time.Time) (goOn bool)) {
	for c.shift.working.Err() == nil {
		began := time.Now()
		if !statement(began) || sleep.For(c.shift.working, pace-time.Since(began)) != nil {
			return
		}
	}
}

// write inserts rows. It keeps a connection on which a write was refused only if
// a new one would lead to the same server.
func (c *client) write(b backend, conn *sql.Conn) {
	t := c.traffic
	c.atPace(func(began time.Time) bool {
		write := history.Operation{Row: c.nextRow(), Server: b.party}
		err := t.table.insert(c.shift.listening, conn, write.Row)
		if write.Outcome = outcomeOf(err); err == nil {
			write.Successor = t.service.successorOf(b)
		}
		c.record(write, began, err)
		return err == nil || isRefusal(err) && t.service.leadsOnlyTo(b)
	})
}

// refuse records a write that could not be sent.
func (c *client) refuse(to backend, began time.Time, err error) {
	c.record(history.Operation{Row: c.nextRow(), Outcome: history.Refused, Server: to.party}, began, err)
}

func (c *client) nextRow() int64 {
	row := c.traffic.rows.Add(1)
	if row == maxWrites {
		c.shift.dismiss()
		c.traffic.options.Fail(fmt.Errorf("the clients have reached their limit of %d writes: use fewer of them, or stop them sooner", maxWrites))
	}
	return row
}

// read watches the newest row, which is the first to go in an unsafe failover. A
// read-only server counts as the primary only if the Service offered nothing else.
func (c *client) read(b backend, conn *sql.Conn) {
	t := c.traffic
	onlyChoice := t.service.leadsOnlyTo(b)
	var seen int64
	c.atPace(func(began time.Time) bool {
		newest, readOnly, err := t.table.newest(c.shift.listening, conn)
		if err != nil || readOnly && !onlyChoice {
			return false
		}
		if newest > seen {
			seen = newest
			c.record(history.Operation{Read: true, Row: newest, Outcome: history.Acknowledged, Server: b.party}, began, nil)
		}
		return !readOnly || t.service.leadsOnlyTo(b)
	})
}

func (c *client) record(operation history.Operation, began time.Time, err error) {
	operation.Traffic, operation.Client, operation.Took = c.traffic.options.ID, c.number, time.Since(began)
	if errors.Is(err, context.Canceled) {
		err = errCutOff
	}
	if err != nil {
		operation.Error = err.Error()
	}
	c.traffic.options.History.Append(history.Entry{Operation: &operation})
}
