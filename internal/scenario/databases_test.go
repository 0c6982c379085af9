package scenario_test

import (
	"testing"

	"github.com/seatrial/seatrial/internal/scenario"
)

func TestTheWayIntoADatabaseIsReadAndSurvivesInAFinding(t *testing.T) {
	inProject(t, "-- a.yaml --\n"+header+`steps:
  - traffic: svc/pooler
    database: valkey
    port: secure
    members: {ref: pod, labels: app=db}
    linearizable: true
    login: {secret: app, userKey: name, key: password, database: 3}
    tls: {caSecret: ca, serverName: db, clientSecret: me}
  - {traffic: svc/etcd, client: [./client, -v], tls: false}
  - {sql: pod/db, query: PING, port: 26379, tls: true}
`)
	s := load(t, scenario.Options{}, ".")[0]
	want := []scenario.Action{
		&scenario.Traffic{
			Service: "pooler", Clients: 4, Port: "secure", Members: &scenario.Ref{Kind: "pod", Labels: "app=db"}, Linearizable: true,
			Access: scenario.Access{
				Database: "valkey",
				Login:    &scenario.Login{Secret: "app", UserKey: "name", Key: "password", Database: "3"},
				TLS:      &scenario.TLS{CASecret: "ca", CAKey: "ca.crt", ServerName: "db", ClientSecret: "me"},
			},
		},
		&scenario.Traffic{Service: "etcd", Clients: 4, Client: []string{"./client", "-v"}, Dir: absolute(t, ".")},
		&scenario.SQL{Ref: scenario.Ref{Kind: "pod", Name: "db"}, Query: "PING", Port: 26379, Access: scenario.Access{TLS: &scenario.TLS{}}},
	}
	same(t, want, actions(t, s, s.Steps))
	again := reload(t, s)
	same(t, want, actions(t, again, again.Steps))
}
