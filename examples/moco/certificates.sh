#!/bin/sh
# Stands in for cert-manager: makes the Secrets by which MOCO's controller and the agents of the cluster $1 know each other.
set -eu
dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT
cd "$dir"

certify() {
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 "$@"
}

# issue SECRET NAME USAGE
issue() {
	certify -CA ca.crt -CAkey ca.key -subj "/CN=${2%%.*}" -keyout tls.key -out tls.crt \
		-addext basicConstraints=CA:FALSE -addext "extendedKeyUsage=$3" -addext "subjectAltName=DNS:$2"
	kubectl create secret generic "$1" --type kubernetes.io/tls --from-file ca.crt --from-file tls.crt --from-file tls.key \
		--dry-run=client --output json >secret.json
	kubectl apply --server-side --force-conflicts --filename secret.json
}

certify -subj /CN=authority -keyout ca.key -out ca.crt
issue moco-controller-grpc moco-controller clientAuth
issue "moco-agent-$SEATRIAL_NAMESPACE.$1" "*.moco-$1.$SEATRIAL_NAMESPACE.svc" serverAuth
