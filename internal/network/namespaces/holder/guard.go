//go:build linux

package holder

import (
	"encoding/binary"
	"fmt"
	"os"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"golang.org/x/sys/unix"
)

// Guard sends the packets that begin a connection to the GuardQueue from now on, once
// a Service's address has been translated and unless a fault has dropped them.
type Guard struct{ Router int }

func (c Guard) do(s *state, _ []*os.File) (Reply, error) {
	const syn, ack = 0x02, 0x10
	to := chain("guard", nftables.ChainTypeFilter, nftables.ChainHookPrerouting, nftables.ChainPriorityRef(*nftables.ChainPriorityFilter+10))
	rules := ruleSet{}
	// TCP goes by its flags, since the kernel takes a connection that it has not tracked so far for a new one.
	rules.add(to, ofProtocol(unix.IPPROTO_TCP), []expr.Any{
		&expr.Payload{DestRegister: 1, Base: expr.PayloadBaseTransportHeader, Offset: flagsOffset, Len: 1},
	}, masked([]byte{syn | ack}, []byte{syn}), GuardQueue.target())
	unanswered := binary.NativeEndian.AppendUint32(nil, expr.CtStateBitNEW)
	for _, protocol := range []uint8{unix.IPPROTO_UDP, unix.IPPROTO_SCTP} {
		rules.add(to, ofProtocol(protocol), []expr.Any{&expr.Ct{Register: 1, Key: expr.CtKeySTATE}}, masked(unanswered, unanswered), GuardQueue.target())
	}
	return Reply{}, s.withRouter(c.Router, func(r *router) error {
		if err := r.rules.replace(rules); err != nil {
			return fmt.Errorf("it needs the kernel's modules nft_ct, nft_compat and xt_NFQUEUE, which `sudo modprobe -a` loads: %w", err)
		}
		return nil
	})
}

// masked compares some bits of what has just been loaded.
func masked(mask, value []byte) []expr.Any {
	return []expr.Any{
		&expr.Bitwise{SourceRegister: 1, DestRegister: 1, Len: uint32(len(mask)), Mask: mask, Xor: make([]byte, len(mask))},
		&expr.Cmp{Op: expr.CmpOpEq, Register: 1, Data: value},
	}
}
