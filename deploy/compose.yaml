# Two Nearby nodes on one Valkey and one PostgreSQL. See docs/cluster.md.
name: nearby

services:
  nearby:
    build: ..
    deploy:
      replicas: 2
    ports:
      - "127.0.0.1:8080-8081:8080"
    environment:
      NEARBY_SECRET: ${NEARBY_SECRET:?set it in deploy/.env}
      NEARBY_JWT_SECRET: ${NEARBY_JWT_SECRET:?set it in deploy/.env}
      NEARBY_VALKEY_URL: redis://:${VALKEY_PASSWORD:?set it in deploy/.env}@valkey:6379
      NEARBY_POSTGRES_URL: postgres://nearby:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres:5432/nearby?sslmode=disable
    depends_on:
      valkey:
        condition: service_healthy
      postgres:
        condition: service_healthy
    restart: unless-stopped

  valkey:
    image: valkey/valkey:9
    command: [valkey-server, --save, "", --appendonly, "no", --requirepass, "${VALKEY_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${VALKEY_PASSWORD}
    tmpfs: [/data]
    healthcheck:
      test: [CMD-SHELL, "valkey-cli ping | grep -q PONG"]
      interval: 2s
      retries: 30
    restart: unless-stopped

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: nearby
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, nearby]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  postgres:
