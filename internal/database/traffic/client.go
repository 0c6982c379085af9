package traffic

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/seatrial/seatrial/internal/database"
	"github.com/seatrial/seatrial/internal/history"
	"github.com/seatrial/seatrial/internal/host/sleep"
)

// client is one writer or the reader.
type client struct {
	traffic  *Traffic
	workload *workload
	number   int
}

var errCutOff = errors.New("no answer by the time that the clients stopped")

// stayConnected keeps a connection open to some server behind the Service, and has work
// use each until it returns. failed is told when there is none to be had.
func (c *client) stayConnected(work func(backend, database.Client), failed func(to backend, began time.Time, err error)) {
	var open sync.Map
	isOpen := func(b backend) bool {
		_, found := open.Load(b)
		return found
	}
	for turn := c.number; c.workload.sending.Err() == nil; _ = sleep.For(c.workload.sending, statementInterval) {
		switch backends := c.traffic.service.backends(); {
		case len(backends) == 0:
			failed(backend{}, time.Now(), errNoEndpoints)
		case !slices.ContainsFunc(backends, isOpen):
			b, began := backends[turn%len(backends)], time.Now()
			turn++
			open.Store(b, true)
			c.workload.clients.Go(func() {
				defer open.Delete(b)
				if err := c.connect(b, work); err != nil {
					failed(b, began, err)
				}
			})
		}
	}
}

func (c *client) connect(b backend, work func(backend, database.Client)) error {
	options := c.traffic.options
	conn, err := options.Database.Connect(c.workload.receiving, database.Endpoint{Address: b.address, Dial: options.Dial}, c.traffic.table)
	if err != nil {
		return err
	}
	defer conn.Close()
	work(b, conn)
	return nil
}

// repeat calls statement until it returns false or the clients stop.
func (c *client) repeat(statement func(began time.Time) (again bool)) {
	for c.workload.sending.Err() == nil {
		began := time.Now()
		if !statement(began) || sleep.For(c.workload.sending, statementInterval-time.Since(began)) != nil {
			return
		}
	}
}

// write inserts rows. It keeps a connection on which a write was refused only if
// a new one would lead to the same server.
func (c *client) write(b backend, conn database.Client) {
	t := c.traffic
	c.repeat(func(began time.Time) bool {
		write := history.Operation{Row: c.nextRow(), Server: b.party}
		err := conn.Write(c.workload.receiving, write.Row)
		if write.Outcome = c.outcomeOf(err); err == nil {
			write.Successor = t.service.successorOf(b)
		}
		c.record(write, began, err)
		return err == nil || write.Outcome == history.Refused && t.service.leadsOnlyTo(b)
	})
}

func (c *client) outcomeOf(err error) history.Outcome {
	switch {
	case err == nil:
		return history.Acknowledged
	case c.traffic.options.Database.IsRefusal(err):
		return history.Refused
	}
	return history.Unknown
}

// recordUnsent records a write that could not be sent.
func (c *client) recordUnsent(to backend, began time.Time, err error) {
	c.record(history.Operation{Row: c.nextRow(), Outcome: history.Refused, Server: to.party}, began, err)
}

func (c *client) nextRow() int64 {
	row := c.traffic.rows.Add(1)
	if row == maxWrites {
		c.workload.stopSending()
		c.traffic.options.Fail(fmt.Errorf("the clients have reached their limit of %d writes: use fewer of them, or stop them sooner", maxWrites))
	}
	return row
}

// read watches the newest row, which is the first to go in an unsafe failover. A
// read-only server counts as the primary only if the Service offered nothing else.
func (c *client) read(b backend, conn database.Client) {
	t := c.traffic
	soleBackend := t.service.leadsOnlyTo(b)
	var seen int64
	c.repeat(func(began time.Time) bool {
		newest, readOnly, err := conn.Newest(c.workload.receiving)
		if err != nil || readOnly && !soleBackend {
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
