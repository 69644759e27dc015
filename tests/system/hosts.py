"""Two of every service, on one Redis with a password and TLS and one PostgreSQL."""

import subprocess
from contextlib import contextmanager

import redis

from fourgot.messages import SERVICES
from tests.harness import Cluster, RedisServer, eventually, free_port, program
from tests.harness.postgres import postgres_server

PASSWORD = "only-for-this-test"


class Hosts(Cluster):
    def __init__(self, world, config, certificate, database_url):
        tls_port = free_port()
        redis_url = f"rediss://:{PASSWORD}@127.0.0.1:{tls_port}?ssl_ca_certs={certificate}"
        env = {"FOURGOT_REDIS_URL": redis_url, "FOURGOT_DATABASE_URL": database_url}
        super().__init__([], world.config + config, world.files, env)
        self.write("ai-research.kdl", world.knowledge_base(self.data))
        options = {
            "requirepass": PASSWORD,
            "tls-port": tls_port,
            "tls-cert-file": certificate,
            "tls-key-file": certificate,
            "tls-auth-clients": "no",
        }
        self.redis = RedisServer(*(w for name, value in options.items() for w in (f"--{name}", str(value))))
        self.redis.client = redis.Redis("127.0.0.1", self.redis.port, password=PASSWORD)
        self.other_port = free_port()
        self.copies = {service: [] for service in SERVICES}

    def add(self, *services, port=None):
        for service, process in zip(services, self.start(*services, port=port), strict=True):
            self.copies[service].append(process)

    def ready(self):
        ports = (self.port, self.other_port)
        return all(self.request("/readyz", port=port).status == 200 for port in ports)


@contextmanager
def two_hosts(world, folder, config=""):
    certificate = folder / "redis.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=redis -addext subjectAltName=IP:127.0.0.1"
    made = subprocess.run([program("openssl"), *request.split(), "-keyout", "-"], capture_output=True)
    certificate.write_bytes(made.stdout)
    with postgres_server() as new_database, Hosts(world, config, certificate, new_database()) as hosts:
        hosts.add(*SERVICES)
        hosts.add(*SERVICES, port=hosts.other_port)
        eventually(hosts.ready)
        yield hosts
