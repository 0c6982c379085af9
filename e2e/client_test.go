package e2e_test

import (
	"testing"

	"github.com/seatrial/seatrial/e2e/internal/cli"
)

// fileClient keeps its rows in a file, so it needs no server. Its argument is a defect.
const fileClient = `
-- client.sh --
#!/bin/sh
while read -r verb row; do
  case $1.$verb.$row in
    forgets.write.7) echo ok 7 ;;
    dies.write.7) exit 9 ;;
    chatters.write.7) echo reconnecting ;;
    *.write.*) echo "$row" >> "$1.rows"; echo ok "$row" ;;
    *) touch "$1.rows"; echo rows $(cat "$1.rows") ;;
  esac
done
-- client.yaml --
` + header + `matrix: {defect: [none, forgets, dies, chatters]}
steps:
  - apply:
      - {apiVersion: v1, kind: Pod, metadata: {name: db, labels: {app: db}}, spec: {containers: [{name: db, image: db}]}}
      - {apiVersion: v1, kind: Service, metadata: {name: db}, spec: {clusterIP: None, selector: {app: db}, ports: [{port: 7000}]}}
  - {expect: pod/db, condition: Ready}
  - {traffic: service/db, client: [./client.sh, "${{ vars.defect }}"], clients: 1}
  - run: until [ "$(wc -l < ${{ vars.defect }}.rows)" -gt 8 ]; do sleep 0.05; done
`

func TestACommandAsClientIsHeldToItsWord(t *testing.T) {
	t.Parallel()
	outcome := cli.Run(t, "run", cli.Files(t, fileClient))
	outcome.Want(t, outcome.Status, "2 passed",
		"pod/db acknowledged row 7, which the final primary, pod/db, lacks",
		"a client exited with status 9", "1 unknown",
		`the client answered "write 7" with "reconnecting"`)
}
