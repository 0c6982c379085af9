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
	// everywhere has it connect to every server behind the Service, and not just to one.
	everywhere bool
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
		backends, err := c.traffic.service.backends()
		if c.everywhere {
			backends = slices.DeleteFunc(slices.Clone(backends), isOpen)
		}
		switch {
		case err != nil:
			failed(backend{}, time.Now(), err)
		case len(backends) > 0 && !slices.ContainsFunc(backends, isOpen):
			b, began := backends[turn%len(backends)], time.Now()
			turn++
			open.Store(b, true)
			c.workload.clients.Go(func() {
				defer open.Delete(b)
				if err := c.connect(b, work); err != nil {
					failed(b, began, err)
				}
				_ = sleep.For(c.workload.sending, c.traffic.rest())
			})
		}
	}
}

// rest spares a proxy, on which no connection outlives a refusal.
func (t *Traffic) rest() time.Duration {
	if t.service.proxied.Load() {
		return max(t.options.Rest, 5*statementInterval)
	}
	return t.options.Rest
}

func (c *client) connect(b backend, work func(backend, database.Client)) error {
	conn, err := c.traffic.connect(c.workload.receiving, b)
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
		write := history.Operation{Row: c.nextRow(), Server: b.party, Began: t.now()}
		instance, err := conn.Write(c.workload.receiving, write.Row)
		if write.Outcome = c.outcomeOf(err); err == nil {
			write.Server = c.serverOf(b, instance)
			write.Successor = t.service.successorOf(write.Server)
		}
		c.record(write, began, err)
		return err == nil || conn.Survives(err) && t.service.leadsOnlyTo(b)
	})
}

// now is the clock of [history.Operation.Began].
func (t *Traffic) now() int {
	if !t.options.RecordAll {
		return 0
	}
	return len(t.options.History.Entries())
}

func (c *client) outcomeOf(err error) history.Outcome {
	switch {
	case err == nil:
		return history.Acknowledged
	case c.traffic.options.Driver.IsRefusal(err):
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
		read := history.Operation{Read: true, Outcome: history.Acknowledged, Began: t.now()}
		reading, err := conn.Newest(c.workload.receiving)
		if err != nil {
			return false
		}
		read.Row, read.Replica = reading.Row, reading.ReadOnly && !soleBackend
		// A server that has stepped down, and that the Service has left, is not expected to keep up.
		offered := c.everywhere && (!reading.ReadOnly || t.service.leadsTo(b))
		if offered || !c.everywhere && !read.Replica && read.Row > seen {
			seen, read.Server = read.Row, c.serverOf(b, reading.Instance)
			c.record(read, began, nil)
		}
		return offered || !reading.ReadOnly || soleBackend && t.service.leadsOnlyTo(b)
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
