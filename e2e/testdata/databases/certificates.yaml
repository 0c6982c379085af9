apiVersion: seatrial.dev/v1
kind: Setup
description: An authority with a server's and a client's certificate, another authority, and an application's account.
steps:
  - run: |
      cd "$(mktemp -d)"
      trap 'rm -r "$PWD"' EXIT
      new='openssl req -x509 -nodes -days 1 -newkey ec -pkeyopt ec_paramgen_curve:P-256'
      signed='-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE'
      $new -subj /CN=ca -keyout ca.key -out ca.crt
      $new -subj /CN=stranger -keyout stranger.key -out stranger.crt
      $new -subj /CN=db -keyout server.key -out server.crt $signed -addext subjectAltName=DNS:primary
      $new -subj /CN=signed -keyout client.key -out client.crt $signed
      kubectl create secret generic server --from-file ca.crt --from-file tls.crt=server.crt --from-file tls.key=server.key
      kubectl create secret generic stranger --from-file ca.crt=stranger.crt
      kubectl create secret tls client --cert client.crt --key client.key
  - apply:
      apiVersion: v1
      kind: Secret
      metadata: {name: app}
      stringData: {username: app, password: open-sesame}
