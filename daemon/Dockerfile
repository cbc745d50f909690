# Build from the repository's root: docker build --file daemon/Dockerfile .

# Go cross-compiles, so no step needs an emulator.
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags '-s -w' -o /daemon ./daemon

# Alpine supplies the root certificates, and wget for the health check.
FROM alpine:3.22
COPY --from=build /daemon /usr/local/bin/daemon
USER 65534:65534
ENV QUEUEFLOW_HOST=0.0.0.0
EXPOSE 9090
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s CMD ["wget", "-qO", "/dev/null", "http://127.0.0.1:9090/health"]
ENTRYPOINT ["daemon"]
