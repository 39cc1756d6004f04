# One server: PostgreSQL, Valkey, Naqd, and Caddy for HTTPS. docs/deployment.md has the steps.
name: naqd

x-service: &service
  restart: unless-stopped
  logging:
    driver: local  # rotates by itself

x-naqd: &naqd
  <<: *service
  image: naqd:local
  pull_policy: never
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    NAQD_PUBLIC_URL: https://${NAQD_DOMAIN:?put your domain in .env}
    NAQD_DATABASE_URL: postgresql://naqd@postgres/naqd
    PGPASSWORD: ${POSTGRES_PASSWORD:?put a long random password in .env}
    NAQD_REDIS_URL: redis://valkey
    # The `front` network, and the ranges of a CDN if .env names them.
    NAQD_TRUSTED_PROXIES: 10.213.47.0/28,${NAQD_TRUSTED_PROXIES:-}
    NAQD_SECRET_KEY: ${NAQD_SECRET_KEY:-}
    NAQD_METRICS_TOKEN: ${NAQD_METRICS_TOKEN:-}
    NAQD_WEBHOOK_NETWORKS: ${NAQD_WEBHOOK_NETWORKS:-}
    NAQD_LOG_LEVEL: ${NAQD_LOG_LEVEL:-}
  volumes:
    - data:/data
  depends_on:
    migrate: {condition: service_completed_successfully}
    valkey: {condition: service_healthy}

x-caddyfile: &caddyfile |
  {
    # An address may be a secret link, and Caddy logs the request whenever Naqd does not answer.
    log {
      format filter {
        request delete
      }
    }
    servers {
      # Caddy appends its peer to X-Forwarded-For, whoever that is. Naqd alone decides which hops to trust.
      trusted_proxies static 0.0.0.0/0 ::/0
      timeouts {
        read_header 10s
      }
    }
  }
  ${NAQD_DOMAIN:?put your domain in .env} {
    encode zstd gzip
    # Caddy sets these itself when the request has none.
    request_header -X-Forwarded-Host
    request_header -X-Forwarded-Proto
    reverse_proxy web:8000 {
      # Requests wait out a restart.
      lb_try_duration 15s
    }
  }

services:
  postgres:
    <<: *service
    image: postgres:18
    # The details of an error can quote a shopper's name or phone.
    command: [postgres, --max_connections=320, --log_error_verbosity=terse, --log_min_error_statement=panic]
    environment:
      POSTGRES_USER: naqd
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put a long random password in .env}
      POSTGRES_INITDB_ARGS: --locale=C.UTF-8
    shm_size: 256mb
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      # Over TCP, which the image's first, temporary server does not listen on.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=naqd]
      interval: 5s
      retries: 24

  valkey:
    <<: *service
    image: valkey/valkey:9
    command: [valkey-server, --save, ""]  # it holds only what may be lost
    healthcheck:
      test: [CMD, valkey-cli, ping]
      interval: 5s

  migrate:
    <<: *naqd
    build: .
    pull_policy: build
    command: [naqd, migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *naqd
    command: [naqd, serve, --host, 0.0.0.0, --no-worker, --processes, "${NAQD_PROCESSES:-2}"]
    networks: [default, front]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
      timeout: 5s
      start_period: 60s

  worker:
    <<: *naqd
    command: [naqd, worker]
    healthcheck:
      test: [CMD, naqd, worker, --check]
      interval: 60s
      timeout: 15s
      start_period: 60s

  proxy:
    <<: *service
    image: caddy:2
    ports: ["80:80", "443:443", "443:443/udp"]
    networks: [public, front]
    labels:
      # Compose recreates a container when its labels change, but not when a config's content does.
      naqd.caddyfile: *caddyfile
    configs:
      - {source: caddyfile, target: /etc/caddy/Caddyfile}
    volumes:
      - certificates:/data
    depends_on:
      web: {condition: service_healthy}
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:2019/config/"]
      interval: 30s

configs:
  caddyfile:
    content: *caddyfile

networks:
  public:
    # Without it, Docker would pass on every IPv6 visitor under one address of its own.
    enable_ipv6: true
  front:
    internal: true
    ipam:
      config:
        - subnet: 10.213.47.0/28

volumes:
  postgres:
  data:
  certificates:
