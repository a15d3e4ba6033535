"""Jenkins answers errors as whole HTML pages, whatever the client accepts."""

from __future__ import annotations

from html import escape
from http.client import responses

from jenkins_cm.sandbox.web.messages import Response


def page(status: int, title: str, message: str) -> Response:
    body = (
        f"<!DOCTYPE html><html><head><title>{escape(title)} - Jenkins</title></head><body>"
        '<a href="#skip2content" class="jenkins-skip-link">Skip to content</a>'
        f'<div id="main-panel"><h1>{escape(title)}</h1><p>{escape(message, False)}</p></div>'
        "<footer>jenkins-cm sandbox</footer></body></html>"
    )
    return Response(status, body, {"Content-Type": "text/html;charset=UTF-8"})


def error_page(status: int, message: str) -> Response:
    if status == 404:
        hint = "This page may not exist, or you may not have permission to see it."
        return page(404, "Oops!", hint)
    if status == 500:
        # The cause goes to Jenkins' log, never to the client.
        return page(500, "Oops!", "A problem occurred while processing the request")
    titles = {403: "Access Denied", 405: "Method Not Allowed"}
    return page(status, titles.get(status, "Error"), message)


def container_page(status: int, message: str = "") -> Response:
    """A page of the servlet container or of a proxy."""
    heading = f"{status} {escape(message or responses.get(status, ''))}"
    body = (
        f"<html><head><title>Error {heading}</title></head>"
        f"<body><h2>HTTP ERROR {heading}</h2></body></html>"
    )
    return Response(status, body, {"Content-Type": "text/html;charset=utf-8"})


def login_required(login_url: str) -> Response:
    body = (
        f"<html><head><meta http-equiv='refresh' content='1;url={escape(login_url)}'/></head>"
        "<body style='background-color:white; color:white;'>\nAuthentication required\n"
        "</body></html>"
    )
    return Response(403, body, {"Content-Type": "text/html;charset=UTF-8"})
