name: 4got

x-service: &service
  image: 4got # the gateway builds it: several builds of one tag can fail
  pull_policy: never
  init: true
  restart: unless-stopped
  security_opt: [no-new-privileges:true]
  cap_drop: [ALL]
  environment: &environment
    FOURGOT_REDIS_URL: redis://redis:6379
    FOURGOT_METRICS_ADDRESS: :9464
    FOURGOT_HOST: 0.0.0.0
    FOURGOT_CONTAINER: "1" # no visitor counts as being at this machine
  depends_on:
    redis: {condition: service_healthy}
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://localhost:9464/healthz')"]
    interval: 10s
    start_period: 30s
  stop_grace_period: 20s

x-with-keys: &with-keys
  <<: *service
  env_file: [{path: .env, required: false}]
  extra_hosts: [host.docker.internal:host-gateway]
  volumes: [./data:/data:ro, /data/state] # a volume of its own, for the last settings that worked

services:
  gateway:
    <<: *with-keys
    build: .
    pull_policy: build
    command: [run, gateway, --port, "8080"]
    ports: ["${FOURGOT_PUBLISH:-127.0.0.1:8080}:8080"]
    volumes: [./data:/data:ro, state:/data/state]
    depends_on:
      search-worker: {condition: service_healthy}
      plugin-runner: {condition: service_healthy}
      postgres: {condition: service_healthy, required: false}

  search-worker:
    <<: *with-keys
    command: [run, search-worker]

  # It runs strangers' code, so it gets none of 4got's keys, no state and no settings file.
  plugin-runner:
    <<: *service
    command: [run, plugin-runner]
    read_only: true
    environment:
      <<: *environment
      FOURGOT_SETTINGS_FROM_WORKER: "1"
    env_file: [{path: plugins.env, required: false}] # the plugins' own secrets
    volumes: [./data/plugins:/data/plugins:ro]
    depends_on:
      search-worker: {condition: service_healthy}

  research-agent:
    <<: *with-keys
    command: [run, research-agent]
    volumes: [./data:/data:ro, state:/data/state, models:/home/fourgot/.cache]
    depends_on:
      redis: {condition: service_healthy}
      postgres: {condition: service_healthy, required: false}
    stop_grace_period: 90s # above max-runtime-seconds, so that runs in flight finish

  mcp-bridge:
    <<: *with-keys
    command: [run, mcp-bridge]

  redis:
    image: redis:7-alpine
    command: [redis-server, --save, "", --appendonly, "no"]
    restart: unless-stopped
    tmpfs: [/data]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  postgres:
    profiles: [postgres]
    image: postgres:17-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: fourgot
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, localhost, --username, fourgot]
      interval: 5s

  prometheus:
    profiles: [prometheus]
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    volumes: [./monitoring:/etc/prometheus:ro, prometheus:/prometheus]
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://localhost:9090/-/healthy"]

volumes:
  state:
  models:
  postgres:
  prometheus:
