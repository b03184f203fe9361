"""Pauses alerts and healing for as many seconds as its argument says. A cluster that does not answer needs no pause.

The state holds this file's text, and destroy runs it with any `python3`: use the standard library only.
"""

import contextlib
import json
import ssl
import sys
import tempfile
import time
import urllib.request

if __name__ == "__main__":
    job, pause = json.load(sys.stdin), {"data": {"destroy": json.dumps(time.time() + int(sys.argv[1]))}}
    with contextlib.suppress(Exception), tempfile.NamedTemporaryFile("w", encoding="utf-8") as identity:
        print(job["identity"], file=identity, flush=True)
        context = ssl.create_default_context(cadata=job["authority"])
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        context.load_cert_chain(identity.name)
        headers = {"Content-Type": "application/merge-patch+json"}
        request = urllib.request.Request(job["url"], json.dumps(pause).encode(), headers, method="PATCH")
        urllib.request.urlopen(request, timeout=5, context=context).close()
