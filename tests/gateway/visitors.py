"""Visitors who keep their cookies, and an admin who makes more of them."""

import json
import re
from http.client import HTTPConnection
from http.cookies import SimpleCookie
from itertools import count
from urllib.parse import urlencode

from tests.harness.processes import Response

PASSWORD = "correct horse battery"

_numbers = count(1)


class Visitor:
    """Each has an address of its own, if the site trusts 127.0.0.1 as its proxy."""

    def __init__(self, site, headers=None, cookies=None):
        number = next(_numbers)
        self.site = site
        self.cookies = dict(cookies or {})
        self._headers = {"X-Forwarded-For": f"10.0.{number // 256}.{number % 256}", **(headers or {})}

    @property
    def headers(self):
        return self._headers | {
            "Cookie": "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        }

    def send(self, method, path, body=None, headers=None):
        connection = HTTPConnection("127.0.0.1", self.site.port, timeout=90)
        connection.request(method, path, body, {"Connection": "close", **self.headers, **(headers or {})})
        with connection.getresponse() as reply:
            response = Response(reply.status, reply.headers, reply.read())
        for header in response.headers.get_all("Set-Cookie", []):
            self.cookies |= {name: cookie.value for name, cookie in SimpleCookie(header).items()}
        self.cookies = {name: value for name, value in self.cookies.items() if value}
        return response

    def get(self, path, /, **query):
        return self.send("GET", f"{path}?{urlencode(query)}" if query else path)

    def post(self, path, /, **form):
        return self.send("POST", path, urlencode(form), {"Content-Type": "application/x-www-form-urlencoded"})

    def put_preferences(self, **preferences):
        return self.send("PUT", "/api/v1/preferences", json.dumps(preferences))

    @property
    def name(self):
        """Whom the instance takes them for, or None."""
        found = re.search(r"<h1><bdi>(.*?)</bdi>", self.get("/account").text)
        return found and found[1]

    def make_token(self, name):
        return Visitor(self.site, {"X-API-Key": secret_in(self.post("/account/tokens", name=name))})


class Admin(Visitor):
    def __init__(self, site):
        super().__init__(site, {"X-API-Key": site.token("boss", "admin")})

    def invite(self, name, **fields):
        return secret_in(self.post("/admin/people", name=name, **fields)).partition("invitation=")[2]

    def add(self, name, **fields):
        """A person with PASSWORD, in a browser."""
        person = Visitor(self.site)
        assert person.post("/login", invitation=self.invite(name, **fields), password=PASSWORD).status == 303
        return person

    def page_of(self, name):
        return re.search(rf'(/admin/people/[\w-]+)"><bdi>{name}<', self.get("/admin/people").text)[1]


def secret_in(response):
    assert response.status == 200, response.text
    return re.search(r'class="secret">(.*?)<', response.text)[1]
