# The image of seatrial-operator: docker build -t seatrial-operator:dev .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
COPY controllers controllers
COPY cmd/seatrial-operator cmd/seatrial-operator
ARG TARGETOS TARGETARCH
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -o /seatrial-operator ./cmd/seatrial-operator

FROM scratch
# For backups to a store over HTTPS.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /seatrial-operator /seatrial-operator
USER 65532:65532
ENTRYPOINT ["/seatrial-operator"]
