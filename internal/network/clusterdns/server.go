package clusterdns

import (
	"net"
	"net/netip"
	"strings"
	"sync"

	"github.com/miekg/dns"
)

// longestChain bounds a loop of ExternalName Services.
const longestChain = 8

// Server answers from zones, and asks nobody else.
type Server struct {
	// Zones gives the records as they are now.
	Zones func() []Zone
	// Outside is told of a name beyond the cluster's domain that no zone has.
	Outside func(name string)
	// Faults, if set, gives those that apply to an asker, oldest first.
	Faults func(asker netip.Addr) []*Fault
}

// Serve answers over UDP and TCP until stop, which closes both sockets.
func (s Server) Serve(packets net.PacketConn, streams net.Listener) (stop func()) {
	var serving sync.WaitGroup
	servers := []*dns.Server{{PacketConn: packets, Handler: s}, {Listener: streams, Handler: s}}
	for _, server := range servers {
		started := make(chan struct{})
		server.NotifyStartedFunc = sync.OnceFunc(func() { close(started) })
		serving.Go(func() {
			defer server.NotifyStartedFunc()
			_ = server.ActivateAndServe() // It ends only by Shutdown.
		})
		// Until then it could not be shut down.
		<-started
	}
	return func() {
		for _, server := range servers {
			_ = server.Shutdown()
		}
		serving.Wait()
	}
}

// ServeDNS implements dns.Handler.
func (s Server) ServeDNS(w dns.ResponseWriter, query *dns.Msg) {
	// The library goes by the header, which may promise a question that is not there.
	if len(query.Question) != 1 {
		_ = w.WriteMsg(new(dns.Msg).SetRcodeFormatError(query))
		return
	}
	reply := new(dns.Msg).SetReply(query)
	reply.Authoritative, reply.RecursionAvailable = true, true
	question := query.Question[0]
	given := resolve(s.Zones(), question)
	if name := given.missing; name != "" && !dns.IsSubDomain(Domain+".", name) && !dns.IsSubDomain("arpa.", name) {
		s.Outside(strings.TrimSuffix(name, "."))
	}
	if asker, err := netip.ParseAddrPort(w.RemoteAddr().String()); err == nil && s.Faults != nil {
		given = impair(given, question, s.Faults(asker.Addr()))
	}
	reply.Rcode, reply.Answer = given.code, given.records
	size := dns.MinMsgSize
	if options := query.IsEdns0(); options != nil {
		size = int(options.UDPSize())
		reply.SetEdns0(options.UDPSize(), false)
	}
	if w.LocalAddr().Network() == "tcp" {
		size = dns.MaxMsgSize
	}
	reply.Truncate(size)
	// A client that has gone needs no answer.
	_ = w.WriteMsg(reply)
}

type answer struct {
	code    int
	records []dns.RR
	// missing is the name that does not exist, which may be an alias's target.
	missing string
}

func resolve(zones []Zone, question dns.Question) (found answer) {
	name := dns.CanonicalName(question.Name)
	for range longestChain {
		records := lookUp(zones, name)
		if len(records) == 0 {
			found.code, found.missing = dns.RcodeNameError, name
			break
		}
		alias, isAlias := records[0].(*dns.CNAME)
		if isAlias && question.Qtype != dns.TypeCNAME {
			found.records, name = append(found.records, alias), alias.Target
			continue
		}
		for _, record := range records {
			if record.Header().Rrtype == question.Qtype || question.Qtype == dns.TypeANY {
				found.records = append(found.records, record)
			}
		}
		break
	}
	return found
}

// lookUp returns copies, since packing a record writes to it.
func lookUp(zones []Zone, name string) (records []dns.RR) {
	for _, zone := range zones {
		for _, record := range zone[name] {
			records = append(records, dns.Copy(record))
		}
	}
	return records
}
