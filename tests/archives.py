"""Opens the archive that a step sends to its node."""

import base64
import io
import tarfile


def files_in(archive):
    """The data that a step takes to its node."""
    with tarfile.open(fileobj=io.BytesIO(base64.b64decode(archive))) as tar:
        files = {member.name.removeprefix("./"): tar.extractfile(member).read() for member in tar if member.isfile()}
    return {name.removeprefix("data/"): content.decode() for name, content in files.items() if name.startswith("data/")}
