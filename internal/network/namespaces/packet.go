//go:build linux

package namespaces

import (
	"encoding/binary"
	"net/netip"

	"golang.org/x/sys/unix"
)

// The flags of a TCP segment.
const (
	flagFIN = 1 << iota
	flagSYN
	flagRST
	_
	flagACK
)

// The lengths of headers without options.
const ipHeader, tcpHeader = 20, 20

// packet is an IPv4 packet of a protocol that has ports.
type packet struct {
	protocol uint8
	from, to netip.AddrPort
	// The rest is TCP's. Of long data there is only the beginning.
	seq, ack uint32
	flags    uint8
	data     []byte
}

func parsePacket(raw []byte) (p packet, ok bool) {
	const fragmentOffset, ports = 0x1fff, 4
	if len(raw) < ipHeader || binary.BigEndian.Uint16(raw[6:])&fragmentOffset != 0 {
		return p, false
	}
	body := raw[min(int(raw[0]&0xf)*4, len(raw)):]
	if p.protocol = raw[9]; len(body) < ports || p.protocol == unix.IPPROTO_TCP && len(body) < tcpHeader {
		return p, false
	}
	p.from = netip.AddrPortFrom(netip.AddrFrom4([4]byte(raw[12:])), binary.BigEndian.Uint16(body))
	p.to = netip.AddrPortFrom(netip.AddrFrom4([4]byte(raw[16:])), binary.BigEndian.Uint16(body[2:]))
	if p.protocol == unix.IPPROTO_TCP {
		p.seq, p.ack, p.flags = binary.BigEndian.Uint32(body[4:]), binary.BigEndian.Uint32(body[8:]), body[13]
		p.data = body[min(int(body[12]>>4)*4, len(body)):]
	}
	return p, true
}

// resetPacket is a TCP reset. The kernel fills in the IP header's length and checksum.
func resetPacket(from, to netip.AddrPort, seq uint32) []byte {
	const version4, hops = 0x40, 64
	raw := make([]byte, ipHeader+tcpHeader)
	raw[0], raw[8], raw[9] = version4|ipHeader/4, hops, unix.IPPROTO_TCP
	copy(raw[12:], from.Addr().AsSlice())
	copy(raw[16:], to.Addr().AsSlice())
	tcp := raw[ipHeader:]
	binary.BigEndian.PutUint16(tcp, from.Port())
	binary.BigEndian.PutUint16(tcp[2:], to.Port())
	binary.BigEndian.PutUint32(tcp[4:], seq)
	tcp[12], tcp[13] = tcpHeader/4<<4, flagRST
	// The checksum covers the protocol, the length, the addresses and the segment.
	sum := uint32(unix.IPPROTO_TCP + tcpHeader)
	for i := 12; i < len(raw); i += 2 {
		sum += uint32(binary.BigEndian.Uint16(raw[i:]))
	}
	for sum > 0xffff {
		sum = sum>>16 + sum&0xffff
	}
	binary.BigEndian.PutUint16(tcp[16:], ^uint16(sum))
	return raw
}
