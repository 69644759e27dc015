"""Saying no, in the form that the caller reads."""

import math

from aiohttp import web

from fourgot_gateway.pages import page

API_PATHS = ("/api/", "/v1/", "/mcp")
WANTS_JSON = web.RequestKey("wants_json", bool)  # for a handler to set when `format` came in a form
OPENAI_ERRORS = {  # type and code
    401: ("authentication_error", "invalid_api_key"),
    403: ("permission_error", None),
    429: ("rate_limit_error", "rate_limit_exceeded"),
}


class Refusal(Exception):
    """Raise it in a handler. `reason` is a sentence that says what to do next."""

    def __init__(
        self, status: int, reason: str, *, retry_after: float | None = None, on_page: str = ""
    ) -> None:
        super().__init__(reason)
        self.status = status
        self.reason = reason
        self.retry_after = retry_after
        self.on_page = on_page or reason  # for a person in a browser

    def response(self, request: web.Request) -> web.Response:
        if request.path.startswith("/v1/"):
            response = web.json_response(self.as_openai_error(), status=self.status)
        elif _wants_page(request):
            response = page(request, "error.html", status=self.status, code=self.status, reason=self.on_page)
        else:
            response = web.json_response({"error": self.reason}, status=self.status)
        return self.with_headers(response)

    def with_headers(self, response: web.Response) -> web.Response:
        if self.retry_after is not None:
            response.headers["Retry-After"] = str(max(1, math.ceil(self.retry_after)))
        if self.status == 401:
            response.headers["WWW-Authenticate"] = "Bearer"
        return response

    def as_openai_error(self) -> dict[str, object]:
        usual = "server_error" if self.status >= 500 else "invalid_request_error"
        kind, code = OPENAI_ERRORS.get(self.status, (usual, None))
        return {"error": {"message": self.reason, "type": kind, "param": None, "code": code}}


def wants_json(request: web.Request) -> bool:
    accepted = request.headers.get("Accept", "").lower()
    return "application/json" in accepted and "text/event-stream" not in accepted


def _wants_page(request: web.Request) -> bool:
    for_programs = request.path.startswith((*API_PATHS, "/config", "/autocompleter", "/metrics"))
    has_format = request.query.get("format") == "json" or request.get(WANTS_JSON)
    return not (for_programs or has_format or wants_json(request))
