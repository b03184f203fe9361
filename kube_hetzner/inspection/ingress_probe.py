"""Asks the ingress address for an answer, from this machine."""

from __future__ import annotations

import http.client
import ssl

from ..common.background import in_background

SECONDS = 4


def obstacle(address: str, http_port: int = 80, https_port: int = 443) -> str | None:
    """Returns why neither port answers. Any reply will do, such as a 404, and a user may have turned one port off.

    An open port is not enough, as a load balancer accepts a connection before it looks for a target.
    """
    # No name is asked for and nothing is sent or believed, so the certificate does not matter.
    context = ssl.create_default_context()
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    secure = in_background(_ask, http.client.HTTPSConnection(address, https_port, timeout=SECONDS, context=context))
    error = _ask(http.client.HTTPConnection(address, http_port, timeout=SECONDS))
    return error if error and secure.result() else None


def _ask(connection: http.client.HTTPConnection) -> str | None:
    try:
        connection.request("HEAD", "/")
        connection.getresponse()
    except (OSError, http.client.HTTPException) as error:
        return str(error) or type(error).__name__
    finally:
        connection.close()
    return None
