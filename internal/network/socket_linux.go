package network

import (
	"encoding/binary"
	"net"

	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"
)

// diagID is the kernel's inet_diag_sockid. Ports and addresses are big-endian.
type diagID struct {
	SourcePort, DestinationPort [2]byte
	Source, Destination         [16]byte
	Interface                   uint32
	Cookie                      [2]uint32
}

// diagRequest is the kernel's inet_diag_req_v2.
type diagRequest struct {
	Family, Protocol, Extensions, _ uint8
	States                          uint32
	ID                              diagID
}

// diagReply is the kernel's inet_diag_msg.
type diagReply struct {
	Family, State, Timer, Retransmits          uint8
	ID                                         diagID
	Expires, ReadQueue, WriteQueue, UID, Inode uint32
}

// peerSocket looks up the other end of an IPv4 loopback connection. It reports
// false if the caller has closed it already.
//
// It asks for that one socket. netlink.SocketGet asks for a dump, which walks
// the kernel's whole connection table and matches on ports alone.
func peerSocket(conn net.Conn) (socket, bool) {
	caller, callerOK := conn.RemoteAddr().(*net.TCPAddr)
	server, serverOK := conn.LocalAddr().(*net.TCPAddr)
	if !callerOK || !serverOK {
		return socket{}, false
	}
	query := diagRequest{Family: unix.AF_INET, Protocol: unix.IPPROTO_TCP, States: ^uint32(0)}
	query.ID.Cookie = [2]uint32{nl.TCPDIAG_NOCOOKIE, nl.TCPDIAG_NOCOOKIE}
	binary.BigEndian.PutUint16(query.ID.SourcePort[:], uint16(caller.Port))
	binary.BigEndian.PutUint16(query.ID.DestinationPort[:], uint16(server.Port))
	copy(query.ID.Source[:], caller.IP.To4())
	copy(query.ID.Destination[:], server.IP.To4())
	payload, err := binary.Append(nil, binary.NativeEndian, query)
	if err != nil {
		return socket{}, false
	}

	request := nl.NewNetlinkRequest(nl.SOCK_DIAG_BY_FAMILY, 0)
	request.AddRawData(payload)
	replies, err := request.Execute(unix.NETLINK_INET_DIAG, nl.SOCK_DIAG_BY_FAMILY)
	if err != nil || len(replies) == 0 {
		return socket{}, false
	}
	var reply diagReply
	if _, err := binary.Decode(replies[0], binary.NativeEndian, &reply); err != nil {
		return socket{}, false
	}
	return socket{inode: reply.Inode, uid: reply.UID}, reply.Inode != 0
}

// hungUp reports whether the peer has closed conn, without reading from it.
func hungUp(conn net.Conn) bool {
	return inspect(conn, func(fd int) bool {
		info, err := unix.GetsockoptTCPInfo(fd, unix.IPPROTO_TCP, unix.TCP_INFO)
		return err == nil && info.State != unix.BPF_TCP_ESTABLISHED
	})
}

// hasInput reports whether bytes wait to be read from conn.
func hasInput(conn net.Conn) bool {
	return inspect(conn, func(fd int) bool {
		waiting, err := unix.IoctlGetInt(fd, unix.SIOCINQ)
		return err == nil && waiting > 0
	})
}

// inspect asks a question of a connection's descriptor. Without one, the answer is no.
func inspect(conn net.Conn, question func(fd int) bool) (answer bool) {
	if tcp, ok := conn.(*net.TCPConn); ok {
		if raw, err := tcp.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) { answer = question(int(fd)) })
		}
	}
	return answer
}
