"""From bytes to lines of text, with a message that names the line where that fails."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import IO, Any

import webencodings

from seq2seq_hf.errors import UserError

MAX_LINE_CHARACTERS = 1_000_000
# Undecodable bytes arrive as surrogates; NUL is what UTF-16 or a binary file looks like in another encoding.
NOT_TEXT = re.compile("[\0\ud800-\udfff]")


def decode_lines(stream: IO[bytes], name: object, encoding: str, longest: int = MAX_LINE_CHARACTERS) -> Iterator[str]:
    """Yield lines with their ends. Only CR and LF end one. A byte-order mark takes precedence over `encoding`."""
    number = 0
    try:
        buffer: Any = stream if hasattr(stream, "peek") else io.BufferedReader(stream)  # type: ignore[type-var]
        "".encode(encoding)  # refuses a codec that is not for text, such as base64
        default = webencodings.Encoding(encoding, codecs.lookup(encoding))
        encoding = webencodings.decode(buffer.peek(3)[:3], default, errors="ignore")[1].name
        text = io.TextIOWrapper(buffer, encoding, errors="surrogateescape", newline="")
        for number, line in enumerate(iter(lambda: text.readline(longest + 2), ""), 1):
            if NOT_TEXT.search(line):
                raise _undecodable(name, number, encoding)
            if len(line) > longest and len(line.rstrip("\r\n")) > longest:
                raise UserError(f"{name}, line {number}: over {longest:,} characters. Put one sentence on a line.")
            yield line.lstrip("\ufeff")
    except UnicodeError as error:
        raise _undecodable(name, number + 1, encoding) from error
    except LookupError as error:
        raise UserError(f"Unknown encoding {encoding!r}. Give --encoding one such as cp1252.") from error


def _undecodable(file: object, line: int, encoding: str) -> UserError:
    return UserError(
        f"{file}, line {line}: not {encoding} text. Save the file as UTF-8, or name its encoding with --encoding: "
        "cp1252 (Windows) or gb18030 (Chinese), for example."
    )
