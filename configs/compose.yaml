# Two sidecars on PostgreSQL and Qdrant, at 127.0.0.1:8570 and 127.0.0.1:8580. Keep the three secrets: without the
# master key the memories are lost.
#
#   export EARMARK_API_KEY=$(openssl rand -hex 24) EARMARK_MASTER_KEY=$(openssl rand -hex 32)
#   export POSTGRES_PASSWORD=$(openssl rand -hex 24)
#   docker compose -f configs/compose.yaml up
name: earmark

x-sidecar: &sidecar
  build: { context: .., dockerfile: configs/Dockerfile }
  environment:
    EARMARK_API_KEY: ${EARMARK_API_KEY:?}
    EARMARK_MASTER_KEY: ${EARMARK_MASTER_KEY:?}
    EARMARK_FLEET__POSTGRES_URL: postgresql://earmark:${POSTGRES_PASSWORD:?}@postgres/earmark
    EARMARK_FLEET__QDRANT_URL: http://qdrant:6333
    EARMARK_LIMITS__DRAIN_S: 60
  volumes: [models:/models]
  depends_on:
    postgres: { condition: service_healthy }
    qdrant: { condition: service_started }
  init: true
  restart: unless-stopped
  stop_grace_period: 90s # the drain, and then the open turns

services:
  sidecar-a:
    <<: *sidecar
    ports: ["127.0.0.1:8570:8570"]

  sidecar-b:
    <<: *sidecar
    ports: ["127.0.0.1:8580:8570"]

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: earmark
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: [ledger:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=earmark]
      interval: 2s
      retries: 30
    restart: unless-stopped

  qdrant:
    image: qdrant/qdrant:v1.20.2 # its storage can be upgraded by only one minor version at a time
    environment:
      QDRANT__TELEMETRY_DISABLED: "true"
    volumes: [index:/qdrant/storage]
    restart: unless-stopped

volumes:
  index:
  ledger:
  models:
