GOLANGCI_LINT_VERSION := v2.15.0
CONTROLLER_GEN_VERSION := v0.23.0

LINTER := bin/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
CONTROLLER_GEN := bin/controller-gen-$(CONTROLLER_GEN_VERSION)/controller-gen
# Only for the bare envtest that the benchmarks compare with.
ETCD := bin/etcd/bin/etcd
# Only for the image that test-containers makes.
MYSQL_CLIENT := bin/mysql-client/bin/mysql
# Only for test-databases.
POSTGRES := bin/postgres/bin/postgres
REDIS := bin/redis/bin/redis-server

# No target looks for a Docker engine, but for demo, test-containers and test-docker.
export SEATRIAL_MYSQL := local

PLATFORMS ?= $(shell go env GOOS)/$(shell go env GOARCH)
SHA256SUM = $(if $(shell command -v sha256sum),sha256sum,shasum -a 256)

.PHONY: help build tools demo dist test test-race test-all test-networks test-image test-containers test-databases test-docker lint generate check-generated check-api bench soak fuzz mutants clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Put seatrial and seatrial-operator in bin/
	go build -o bin/ ./cmd/...

tools: build ## Install kube-apiserver, kube-controller-manager, kubectl, mysqld and Helm, unless they are there
	bin/seatrial tools install

demo: build ## Kill a MySQL primary under load, and check that no acknowledged write is lost
	@demo=scenarios/mysql/failover-under-load.yaml; \
	bin/seatrial tools install mysqld >/dev/null || { \
		echo 'With no mysqld, the demo kills the operator instead, six times during a restart of three apps.'; \
		demo=scenarios/apps/killed-in-each-wave.yaml; }; \
	set -x; bin/seatrial run $$demo -v --mysql auto

# One archive holds both commands, since a scenario's `command` is looked for beside seatrial.
# The version is not set here: the go command takes it from the tag.
dist: ## Put a release archive for each of PLATFORMS in dist/
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*} arch=$${platform#*/}; \
		CGO_ENABLED=0 GOOS=$$os GOARCH=$$arch go build -trimpath -ldflags='-s -w' -o dist/files/ ./cmd/...; \
		cp -R LICENSE README.md docs dist/files; \
		(cd dist/files && tar -czf ../seatrial_$${os}_$$arch.tar.gz *); \
		rm -r dist/files; \
	done
	cd dist && $(SHA256SUM) *.tar.gz >checksums.txt

# lint runs all of vet, and go test would analyse every dependency again for its own few checks.
test: tools ## Run the tests, but for the long ones
	go test -vet=off -timeout 20m ./...

# Apart from test, since it compiles every dependency again.
test-race: ## Run the tests of the supervisor and of dispatch under the race detector
	go test -race ./controllers/supervisor ./controllers/dispatch

test-all: tools test-race ## Run every test, and the scenarios that are tagged slow
	SEATRIAL_LONG=1 go test -timeout 120m -p 1 ./...

test-networks: tools ## Run every scenario that is not slow on each network, with MySQL in containers on the real one
	bin/seatrial run scenarios --tags '!slow' --network loopback
	bin/seatrial run scenarios --tags '!slow' --network namespaces --mysql rootless

test-image: tools ## Run the MySQL operator's scenarios in containers, on an image whose entrypoint behaves as the stock one
	bin/seatrial run scenarios/mysql --set runtime=container

test-containers: tools $(MYSQL_CLIENT) ## Test MySQL in containers on a private podman, which takes root
	PATH="$$PATH:$(abspath $(dir $(MYSQL_CLIENT)))" SEATRIAL_CONTAINERS=1 go test -timeout 20m -count 1 -v ./e2e/engine

test-databases: tools $(POSTGRES) $(REDIS) $(ETCD) ## Test traffic on PostgreSQL, Redis and etcd, and through haproxy and pgbouncer if they are on PATH
	PATH="$$PATH:$(abspath $(dir $(POSTGRES))):$(abspath $(dir $(REDIS))):$(abspath $(dir $(ETCD)))" SEATRIAL_LONG=1 go test -timeout 30m -count 1 -v ./e2e -run '^TestDatabases'

test-docker: tools ## Run the MySQL scenarios on your own Docker engine, with the stock image
	bin/seatrial run scenarios/mysql --tags '!slow' --mysql container

mutants: tools ## Seed one defect at a time in the operator, and show which scenario catches it
	SEATRIAL_MUTANTS=1 go test -timeout 120m -count 1 -v ./e2e/mutants

soak: tools ## Repeat the scenarios beside a CPU hog, and watch for leaks
	SEATRIAL_SOAK=1 go test -timeout 240m -count 1 -v ./e2e/soak

FUZZTIME ?= 10m

fuzz: ## Fuzz the scenario loader, then CEL, each for FUZZTIME
	go test -run '^$$' -fuzz '^FuzzParse$$' -fuzztime $(FUZZTIME) -fuzzminimizetime 5s ./internal/scenario
	go test -run '^$$' -fuzz '^FuzzCEL$$' -fuzztime $(FUZZTIME) -fuzzminimizetime 5s ./internal/scenario

bench: tools $(ETCD) ## Measure the ratios in docs/performance.md
	PATH="$$PATH:$(abspath $(dir $(ETCD)))" SEATRIAL_NETWORK=loopback go test -timeout 120m -p 1 -run '^$$' -bench . -benchtime 1x ./e2e/bench ./controllers/... ./internal/...

lint: $(LINTER) ## Run go vet and golangci-lint
	go vet ./...
	$(LINTER) run

generate: $(CONTROLLER_GEN) ## Renew the generated code, manifests and reference
	PATH="$(abspath $(dir $(CONTROLLER_GEN))):$$PATH" go generate ./...

check-generated: ## Fail if generate would change a file
	@before=$$(git ls-files -z --cached --others --exclude-standard | xargs -0 cksum) && \
	$(MAKE) --no-print-directory generate && \
	after=$$(git ls-files -z --cached --others --exclude-standard | xargs -0 cksum) && \
	if [ "$$before" != "$$after" ]; then git status --short; echo 'generated files were out of date: commit these'; exit 1; fi

check-api: ## Fail if a change to the exported Go packages breaks users of the release
	go run ./e2e/apicheck e2e/testdata/release/api.txtar

clean: ## Remove what building and running leave in the checkout
	rm -rf bin dist seatrial-out

$(LINTER):
	GOBIN="$(abspath $(@D))" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

$(CONTROLLER_GEN):
	GOBIN="$(abspath $(@D))" go install sigs.k8s.io/controller-tools/cmd/controller-gen@$(CONTROLLER_GEN_VERSION)

$(ETCD):
	command -v etcd || "$$(command -v micromamba || command -v mamba || echo conda)" create --yes --quiet --prefix "$(abspath bin/etcd)" --override-channels --channel conda-forge etcd

$(POSTGRES):
	command -v postgres || "$$(command -v micromamba || command -v mamba || echo conda)" create --yes --quiet --prefix "$(abspath bin/postgres)" --override-channels --channel conda-forge postgresql

$(REDIS):
	command -v redis-server || "$$(command -v micromamba || command -v mamba || echo conda)" create --yes --quiet --prefix "$(abspath bin/redis)" --override-channels --channel conda-forge redis-server

$(MYSQL_CLIENT):
	command -v mysql || "$$(command -v micromamba || command -v mamba || echo conda)" create --yes --quiet --prefix "$(abspath bin/mysql-client)" --override-channels --channel conda-forge mysql-client=8.4
