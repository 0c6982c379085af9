package redis

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/netip"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/seatrial/seatrial/internal/database"
)

func TestALineIsSplitAsRedisCLIDoes(t *testing.T) {
	g := NewWithT(t)
	g.Expect(split(` SET  "a b\n" 'c\n' "" it's`)).To(Equal([]any{"SET", "a b\n", `c\n`, "", "it's"}))
	for _, line := range []string{`GET "a`, `GET 'a`, `GET "a"b`, `GET "\q"`} {
		g.Expect(split(line)).Error().To(Satisfy(Database{}.IsSyntaxError), line)
	}
}

// answerWrites plays a server that gives ZADD an answer, or hangs up if that is empty. It returns how many it saw.
func answerWrites(conn net.Conn, answer string) (writes int) {
	defer conn.Close()
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		switch strings.ToUpper(lines.Text()) {
		case "HELLO":
			_, _ = io.WriteString(conn, "-ERR unknown command\r\n")
		case "PING":
			_, _ = io.WriteString(conn, "+PONG\r\n")
		case "ZADD":
			if writes++; answer == "" {
				return writes
			}
			_, _ = io.WriteString(conn, answer+"\r\n")
		}
	}
	return writes
}

func TestAWriteIsSentOnceAndRefusedOnlyIfItCannotHaveRun(t *testing.T) {
	for answer, refused := range map[string]bool{
		"-READONLY You can't write against a read only replica.": true,
		"-LOADING Redis is loading the dataset in memory":        true,
		"-NOREPLICAS Not enough good replicas to write.":         true,
		"-ERR Connection timed out":                              false,
		"-BUSYKEY Target key name already exists.":               false,
		"": false,
	} {
		t.Run(answer, func(t *testing.T) {
			g := NewWithT(t)
			ours, theirs := net.Pipe()
			var serving sync.WaitGroup
			var writes int
			serving.Go(func() { writes = answerWrites(theirs, answer) })
			dial := func(context.Context, netip.AddrPort) (net.Conn, error) { return ours, nil }
			client, err := Database{}.Connect(t.Context(), database.Server{Endpoint: database.Endpoint{Dial: dial}}, database.Table{ID: 1})
			g.Expect(err).NotTo(HaveOccurred())
			_, err = client.Write(t.Context(), 1)
			_ = client.Close()
			serving.Wait()
			g.Expect(err).To(HaveOccurred())
			g.Expect(Database{}.IsRefusal(err)).To(Equal(refused))
			g.Expect(writes).To(Equal(1))
		})
	}
}
