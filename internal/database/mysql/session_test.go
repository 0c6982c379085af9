//go:build linux

package mysql_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/seatrial/seatrial/internal/database/mysql"
	"github.com/seatrial/seatrial/internal/runtime/mysqld"
	"github.com/seatrial/seatrial/internal/runtime/mysqld/mysqltest"
)

func TestASessionReadsRowsAndTellsErrorsApart(t *testing.T) {
	g, ctx, db := NewWithT(t), t.Context(), mysql.Database{}
	pod := mysqltest.NewPod(t, mysqld.New(mysqld.Options{})).Start()
	server, err := mysqld.ServerOf(pod.Spec)
	g.Expect(err).NotTo(HaveOccurred())
	session, err := db.OpenSession(ctx, server)
	g.Expect(err).NotTo(HaveOccurred())
	defer session.Close()

	g.Expect(session.Query(ctx, "SELECT 0; SELECT 1 AS a, 1.5 AS b, 'x' AS c, NULL AS d; DO 1")).
		To(Equal([]map[string]any{{"a": int64(1), "b": 1.5, "c": "x", "d": nil}}))
	_, err = session.Query(ctx, "SELEKT")
	g.Expect(err).To(And(Satisfy(db.IsSyntaxError), Not(Satisfy(db.IsCutOff))))

	id, err := session.ID(ctx)
	g.Expect(err).NotTo(HaveOccurred())
	ended := make(chan error, 1)
	go func() {
		_, err := session.Query(ctx, "SELECT SLEEP(600)")
		ended <- err
	}()
	g.Eventually(session.IsRunning, time.Minute).WithArguments(ctx, id).Should(BeTrue())
	pod.SQL(fmt.Sprint("KILL ", id))
	g.Expect(<-ended).To(Satisfy(db.IsCutOff))

	server.Password += "wrong"
	_, err = db.OpenSession(ctx, server)
	g.Expect(err).To(Satisfy(db.IsLoginDenied))
}
