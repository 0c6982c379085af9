//go:build linux

package holder

import (
	"encoding/binary"
	"net/netip"

	"github.com/google/nftables/expr"
	"golang.org/x/sys/unix"
)

// Offsets in an IPv4 header, and in a TCP or UDP one.
const (
	lengthOffset, sourceOffset, destinationOffset = 2, 12, 16
	portOffset, flagsOffset                       = 2, 13
)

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

// drawLot marks a packet with a random number below 100.
func drawLot() []expr.Any {
	return []expr.Any{
		&expr.Numgen{Register: 1, Type: unix.NFT_NG_RANDOM, Modulus: 100},
		&expr.Meta{Key: expr.MetaKeyMARK, Register: 1, SourceRegister: true},
	}
}

// lotBelow matches a percentage of the packets. Registers are compared bytewise, which is right for numbers of one byte.
func lotBelow(percent int) []expr.Any {
	return []expr.Any{
		&expr.Meta{Key: expr.MetaKeyMARK, Register: 1},
		&expr.Cmp{Op: expr.CmpOpLt, Register: 1, Data: binary.NativeEndian.AppendUint32(nil, uint32(percent))},
	}
}

func verdict(kind expr.VerdictKind) []expr.Any { return []expr.Any{&expr.Verdict{Kind: kind}} }
