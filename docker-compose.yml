# Needs a file .env with three secrets: docs/deploying.md says how to make it.

x-service: &service
  restart: unless-stopped
  logging:
    driver: local # rotates by itself

x-health: &health
  interval: 30s
  timeout: 20s
  retries: 3
  start_period: 5m # an upgrade may take a while to migrate

x-tiebreak: &tiebreak
  <<: *service
  build:
    context: .
    args:
      EXTRAS: ${TIEBREAK_EXTRAS:-s3,parquet,deep}
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file: .env
  environment:
    DATABASE_URL: postgres://tiebreak:${POSTGRES_PASSWORD:?is missing from .env}@postgres:5432/tiebreak
    REDIS_URL: redis://:${REDIS_PASSWORD:?is missing from .env}@redis:6379/0
    TIEBREAK_SECRET_KEY: ${TIEBREAK_SECRET_KEY:?is missing from .env}
    TIEBREAK_URL: ${TIEBREAK_URL:-http://127.0.0.1:8000}
    TIEBREAK_LOG_LEVEL: ${TIEBREAK_LOG_LEVEL:-info}
  volumes: ["data:/data"]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  web:
    <<: *tiebreak
    command: [tiebreak, serve, --only, web, --host, 0.0.0.0, --port, "8000"]
    ports: ["${TIEBREAK_PUBLISH:-127.0.0.1:8000}:8000"]
    healthcheck:
      <<: *health
      test:
        - CMD
        - python
        - -c
        - from http.client import HTTPConnection as C; c = C('127.0.0.1', 8000); c.request('GET', '/healthz'); exit(c.getresponse().status != 200)

  scheduler:
    <<: *tiebreak
    command: [tiebreak, serve, --only, scheduler]
    healthcheck: {<<: *health, test: [CMD, tiebreak, status, --check, scheduler]}

  worker-default:
    <<: *tiebreak
    command: [tiebreak, worker, default]
    healthcheck: {<<: *health, test: [CMD, tiebreak, status, --check, default]}

  worker-sources:
    <<: *tiebreak
    command: [tiebreak, worker, sources]
    healthcheck: {<<: *health, test: [CMD, tiebreak, status, --check, sources]}

  worker-training:
    <<: *tiebreak
    command: [tiebreak, worker, training]
    healthcheck: {<<: *health, test: [CMD, tiebreak, status, --check, training]}

  worker-deep: &deep
    <<: *tiebreak
    command: [tiebreak, worker, deep]
    healthcheck: {<<: *health, test: [CMD, tiebreak, status, --check, deep]}

  worker-gpu:
    <<: *deep
    profiles: [gpu]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  postgres:
    <<: *service
    image: postgres:15
    # By default, its log would quote the statement and the row behind an error.
    command: [postgres, -c, log_error_verbosity=terse, -c, log_min_error_statement=panic, -c, max_connections=200]
    environment:
      POSTGRES_USER: tiebreak
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale=C.UTF-8
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?is missing from .env}
    shm_size: 256mb
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      <<: *health
      interval: 5s
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, tiebreak]

  redis:
    <<: *service
    image: redis:7.2
    # It saves nothing: a message only says that a job waits, and the scheduler sends it again.
    command: [redis-server, --port, "6379", --save, "", --requirepass, "${REDIS_PASSWORD:?is missing from .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?is missing from .env}
    healthcheck:
      <<: *health
      interval: 5s
      test: [CMD-SHELL, redis-cli -p 6379 ping | grep -q PONG]

volumes:
  data:
  postgres:
