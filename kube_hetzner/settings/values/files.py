"""Settings whose value may come from a file of the project: a node's file, and a chart's values."""

import io
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from pulumi import Output
from pydantic import AfterValidator, Field, PlainValidator, ValidationInfo

from ...common.mappings import merged
from ..section import readers_of
from .documents import ValuesLoader, read_documents
from .fields import Values
from .reading import check_when_known, exact

T = TypeVar("T")

FROM_ITS_FILE: Any = None  # The default of a node file's content, for which `file` must then be set.


def from_file(path: str, info: ValidationInfo, parse: Callable[[bytes], T]) -> T | None:
    """Parses a file of the project. It returns None where the settings are checked without their project."""
    if not (read := readers_of(info).project_file):
        return None
    content = read(path)
    try:
        return parse(content)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _text(content: bytes) -> str:
    try:
        return exact(io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read())
    except ValueError:
        raise ValueError("is not text in UTF-8. Save it so, or download a binary file in a command.") from None


def _content(value: object, info: ValidationInfo) -> str | Output[str]:
    if "file" not in info.data:  # It is bad, and has an error of its own.
        return ""
    if path := info.data["file"]:
        if value is not None:
            raise ValueError("cannot be set beside file. Keep one.")
        value = from_file(path, info, _text) or ""
    elif value is None:
        raise ValueError("is required, unless file is set.")
    content = check_when_known(value, info, str, exact)
    holds_a_key = bool(path) and "PRIVATE KEY-----" in str(value)
    return Output.secret(content) if info.data.get("secret") or holds_a_key else content


def _values(content: bytes) -> dict[str, Any]:
    """Reads a file of values. Helm merges the documents of a file in their order."""
    values: dict[str, Any] = {}
    for document in read_documents(content, ValuesLoader):
        if not isinstance(document, dict):
            raise ValueError("holds no Helm values. It must have lines of the form `key: value`.")
        values = merged(values, document)
    return values


def _over_the_file(given: Any, info: ValidationInfo) -> Any:
    """Merges values over a file's. Any of them may be secret, so only the top-level keys stay plain, for previews."""
    path = info.data.get("values_file")
    if not (in_file := path and from_file(path, info, _values)):
        return given

    def secret_over(key: str) -> Output[Any]:
        return Output.secret(given[key]).apply(lambda known: merged(in_file[key], known))

    # Pulumi's Kubernetes plugin takes a mapping of the kind Secret for a Secret, and then keeps only its data secret.
    if isinstance(given, Output) or "kind" in in_file.keys() | given.keys():
        return Output.secret(given).apply(lambda known: merged(in_file, known))
    return given | {key: secret_over(key) if key in given else Output.secret(value) for key, value in in_file.items()}


# Each of these reads the fields that come before it in its section.
FileContent = Annotated[str | Output[str], PlainValidator(_content), Field(validate_default=True)]
ChartValues = Annotated[Values, AfterValidator(_over_the_file), Field(validate_default=True)]
