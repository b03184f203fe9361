"""The connection to a bucket: its time limits, and its trust in the same certificates as k3s."""

import base64
import os
import ssl
from collections.abc import Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import urllib3

# A request that gets no answer is sent twice, so a bucket that is silent holds a command up for half a minute.
CONNECT_SECONDS, SILENCE_SECONDS = 5, 15


def authorities_in(endpoint_ca: str, files: Mapping[str, str]) -> str:
    """Reads the option etcd-s3-endpoint-ca, each of whose words is a path on the node, or a bundle in base64."""
    bundles = [files.get(word) or _decoded(word) for word in endpoint_ca.split()]
    return "\n".join(filter(None, bundles))


def connection_pool(authorities: str, *, verifies: bool) -> "urllib3.PoolManager":
    """Returns a pool for minio, whose own waits five minutes for each of six tries."""
    # These libraries are slow to import, which `status` can do while it waits for the nodes.
    import certifi
    import urllib3

    # Python's default context asks more of a private CA than k3s does.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    if not verifies:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
    elif authorities:
        # The comments in a bundle may have letters that OpenSSL's binding refuses.
        context.load_verify_locations(cadata=authorities.encode("ascii", "ignore").decode())
    public = verifies and not authorities
    return urllib3.PoolManager(
        ssl_context=context,
        cert_reqs=context.verify_mode,
        ca_certs=(os.environ.get("SSL_CERT_FILE") or certifi.where()) if public else None,
        timeout=urllib3.Timeout(connect=CONNECT_SECONDS, read=SILENCE_SECONDS),
        retries=urllib3.Retry(total=1, status_forcelist=[500, 502, 503, 504], respect_retry_after_header=False),
    )


def _decoded(word: str) -> str:
    """Returns nothing for the path of a file that came onto the node in another way than through node_setup.files."""
    try:
        return base64.b64decode(word, validate=True).decode()
    except ValueError:
        return ""
