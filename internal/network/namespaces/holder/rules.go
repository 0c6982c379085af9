//go:build linux

package holder

import (
	"fmt"
	"net/netip"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"
)

// Offsets in an IPv4 header, and in a TCP or UDP one.
const (
	lengthOffset, sourceOffset, destinationOffset = 2, 12, 16
	portOffset, flagsOffset                       = 2, 13
)

// batchRoom is the most that one change of the rules may take. The kernel caps it at net.core.wmem_max.
const batchRoom = 8 << 20

// chain describes one of the router's base chains.
func chain(name string, kind nftables.ChainType, hook *nftables.ChainHook, priority *nftables.ChainPriority) *nftables.Chain {
	table := &nftables.Table{Family: nftables.TableFamilyIPv4, Name: "seatrial"}
	return &nftables.Chain{Table: table, Name: name, Type: kind, Hooknum: hook, Priority: priority}
}

// ruleSet holds the rules of some chains.
type ruleSet map[*nftables.Chain][]*nftables.Rule

func (s ruleSet) add(to *nftables.Chain, parts ...[]expr.Any) *nftables.Rule {
	rule := &nftables.Rule{Table: to.Table, Chain: to}
	for _, part := range parts {
		rule.Exprs = append(rule.Exprs, part...)
	}
	s[to] = append(s[to], rule)
	return rule
}

// replace gives chains new rules, in one step that no packet sees half done.
func (r *router) replace(rules ruleSet) (err error) {
	if r.rules == nil {
		roomy := func(conn *netlink.Conn) error {
			if err := conn.SetWriteBuffer(batchRoom); err != nil {
				return err
			}
			return conn.SetReadBuffer(batchRoom)
		}
		if r.rules, err = nftables.New(nftables.AsLasting(), nftables.WithNetNSFd(r.namespace.fd()), nftables.WithSockOptions(roomy)); err != nil {
			return fmt.Errorf("open nftables: %w", err)
		}
	}
	for chain, list := range rules {
		r.rules.AddTable(chain.Table)
		r.rules.FlushChain(r.rules.AddChain(chain))
		for _, rule := range list {
			r.rules.AddRule(rule)
		}
	}
	if err := r.rules.Flush(); err != nil {
		return fmt.Errorf("nftables: %w", err)
	}
	return nil
}

func compare(base expr.PayloadBase, offset uint32, op expr.CmpOp, value []byte) []expr.Any {
	return []expr.Any{
		&expr.Payload{DestRegister: 1, Base: base, Offset: offset, Len: uint32(len(value))},
		&expr.Cmp{Op: op, Register: 1, Data: value},
	}
}

// between matches packets by their addresses. One that is not valid stands for any.
func between(source, destination netip.Addr) (match []expr.Any) {
	if source.IsValid() {
		match = compare(expr.PayloadBaseNetworkHeader, sourceOffset, expr.CmpOpEq, source.AsSlice())
	}
	if destination.IsValid() {
		match = append(match, compare(expr.PayloadBaseNetworkHeader, destinationOffset, expr.CmpOpEq, destination.AsSlice())...)
	}
	return match
}

func ofProtocol(protocol uint8) []expr.Any {
	return []expr.Any{&expr.Meta{Key: expr.MetaKeyL4PROTO, Register: 1}, &expr.Cmp{Op: expr.CmpOpEq, Register: 1, Data: []byte{protocol}}}
}

// bareAcknowledgement matches a TCP segment with no data. One with so little data would have PSH set.
func bareAcknowledgement() []expr.Any {
	const ack, longestHeaders = 0x10, 80
	match := append(ofProtocol(unix.IPPROTO_TCP), compare(expr.PayloadBaseTransportHeader, flagsOffset, expr.CmpOpEq, []byte{ack})...)
	// A packet too long for the field has zero there.
	match = append(match, compare(expr.PayloadBaseNetworkHeader, lengthOffset, expr.CmpOpNeq, []byte{0, 0})...)
	return append(match, compare(expr.PayloadBaseNetworkHeader, lengthOffset, expr.CmpOpLte, []byte{0, longestHeaders})...)
}

func verdict(kind expr.VerdictKind) []expr.Any { return []expr.Any{&expr.Verdict{Kind: kind}} }
