"""Telling this machine's own browser from a visitor who arrives through a proxy or a tunnel."""

import ipaddress
from typing import Any
from urllib.parse import urlsplit

from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

MAX_PUBLIC_REQUEST_BYTES = 32_000_000  # far above the tabs' own limits, so that those can answer with a message
MAX_UPLOAD_BYTES = 500_000_000
LOCAL_ONLY_MESSAGE = "Training and trained models are available only on the machine that runs the demo."
_FORWARDING_HEADER_PARTS = frozenset({"forwarded", "via", "ip", "original", "ngrok", "tailscale", "envoy"})
_FILE_ROUTES = ("/gradio_api/file", "/gradio_api/upload", "/gradio_api/process_recording")


def is_loopback_host(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address((host or "").strip("[]")).is_loopback
    except ValueError:
        return False


def is_local_request(request: Any) -> bool:
    """Return whether a Starlette or Gradio `request` shows no sign of another machine or another site."""
    request = getattr(request, "request", request)  # Gradio's wraps Starlette's
    if request is None or request.client is None:
        return False
    headers = request.headers
    # nginx, by default, rewrites Host and adds no header, but it speaks HTTP/1.0.
    if request.scope.get("http_version") == "1.0":
        return False
    if any(not _FORWARDING_HEADER_PARTS.isdisjoint(name.lower().split("-")) for name in headers):
        return False
    urls = [f"//{headers.get('host', '')}", *(headers[name] for name in ("origin", "referer") if name in headers)]
    try:
        return all(map(is_loopback_host, [request.client.host, *(urlsplit(url).hostname for url in urls)]))
    except ValueError:
        return False


class AccessMiddleware:
    """Limits the size of requests, and reserves Gradio's file routes, which only training uses, for local ones."""

    def __init__(self, app: ASGIApp, training: bool) -> None:
        self._training = training
        self._local_app = RequestBodyLimitMiddleware(app, max_body_size=MAX_UPLOAD_BYTES)
        self._public_app = RequestBodyLimitMiddleware(app, max_body_size=MAX_PUBLIC_REQUEST_BYTES)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app: ASGIApp = self._public_app
        if scope["type"] == "http":
            if self._training and is_local_request(HTTPConnection(scope)):
                app = self._local_app
            elif any(route in scope["path"] for route in _FILE_ROUTES):
                app = PlainTextResponse(LOCAL_ONLY_MESSAGE, status_code=403)
        await app(scope, receive, send)
