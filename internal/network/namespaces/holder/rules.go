//go:build linux

package holder

import (
	"fmt"
	"maps"
	"strconv"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"github.com/mdlayher/netlink"
)

const (
	// batchRoom is the largest socket buffer that a stock kernel allows. A batch has to fit
	// in one, and so have the kernel's answers to it: batchRules do.
	batchRoom  = 208 << 10
	batchRules = 64
)

// chain describes one of the router's base chains.
func chain(name string, kind nftables.ChainType, hook *nftables.ChainHook, priority *nftables.ChainPriority) *nftables.Chain {
	table := &nftables.Table{Family: nftables.TableFamilyIPv4, Name: "seatrial"}
	return &nftables.Chain{Table: table, Name: name, Type: kind, Hooknum: hook, Priority: priority}
}

// ruleSet holds the rules of some chains.
type ruleSet map[*nftables.Chain][]*nftables.Rule

func (s ruleSet) add(to *nftables.Chain, parts ...[]expr.Any) *nftables.Rule {
	rule := &nftables.Rule{Table: to.Table}
	for _, part := range parts {
		rule.Exprs = append(rule.Exprs, part...)
	}
	s[to] = append(s[to], rule)
	return rule
}

// ruleBook is a router's nftables. Each base chain has one rule, a jump to its present body.
type ruleBook struct {
	router namespace
	// conn is nil until there is a Service or a fault.
	conn *nftables.Conn
	// bodies are by the names of their base chains.
	bodies  map[string]*nftables.Chain
	written int
}

func (b *ruleBook) open() (err error) {
	if b.conn != nil {
		return nil
	}
	roomy := func(conn *netlink.Conn) error {
		if err := conn.SetWriteBuffer(batchRoom); err != nil {
			return err
		}
		return conn.SetReadBuffer(batchRoom)
	}
	if b.conn, err = nftables.New(nftables.AsLasting(), nftables.WithNetNSFd(b.router.fd()), nftables.WithSockOptions(roomy)); err != nil {
		return fmt.Errorf("open nftables: %w", err)
	}
	return nil
}

func (b *ruleBook) close() {
	if b.conn != nil {
		_ = b.conn.CloseLasting()
		b.conn = nil
	}
}

// replace gives base chains new rules, in one step that no packet sees half done:
// their bodies take as many batches as they need, and the last batch jumps to them.
func (b *ruleBook) replace(rules ruleSet) error {
	if err := b.open(); err != nil {
		return err
	}
	b.written++
	bodies, count := map[string]*nftables.Chain{}, 0
	for base, list := range rules {
		body := b.conn.AddChain(&nftables.Chain{Table: b.conn.AddTable(base.Table), Name: base.Name + "-" + strconv.Itoa(b.written)})
		bodies[base.Name] = body
		for _, rule := range list {
			rule.Chain = body
			b.conn.AddRule(rule)
			if count++; count%batchRules == 0 {
				if err := b.flush(); err != nil {
					return err
				}
			}
		}
	}
	for base := range rules {
		b.conn.FlushChain(b.conn.AddChain(base))
		b.conn.AddRule(&nftables.Rule{Table: base.Table, Chain: base, Exprs: []expr.Any{&expr.Verdict{Kind: expr.VerdictJump, Chain: bodies[base.Name].Name}}})
		if old := b.bodies[base.Name]; old != nil {
			b.conn.FlushChain(old)
			b.conn.DelChain(old)
		}
	}
	if err := b.flush(); err != nil {
		return err
	}
	maps.Copy(b.bodies, bodies)
	return nil
}

// flush gives up the connection after an error, as answers to the batch may be left unread on it.
func (b *ruleBook) flush() error {
	if err := b.conn.Flush(); err != nil {
		b.close()
		return fmt.Errorf("nftables: %w", err)
	}
	return nil
}

// read returns the rules that replace has given a base chain.
func (b *ruleBook) read(base *nftables.Chain) ([]*nftables.Rule, error) {
	if err := b.open(); err != nil {
		return nil, err
	}
	return b.conn.GetRules(base.Table, b.bodies[base.Name])
}
