"""A user's file as bytes or text, within a size limit."""

import gzip
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from charset_normalizer import from_bytes

from chatdemo.errors import FileError

MB = 1_000_000
MAX_CORPUS_BYTES = 2000 * MB
MAX_UPLOAD_BYTES, MAX_UPLOAD_LINES = 10 * MB, 100_000
# Text packs to a tenth at best, and a workbook's XML to a thirtieth. An archive bomb packs to a thousandth.
_MAX_RATIO, _ALWAYS_UNPACKED = 100, 50 * MB
_MAX_UNPACKED_UPLOAD = 100 * MB
_LINE = re.compile(r"(?!\Z)([^\r\n]*)(?:\r{0,2}\n|\r|\Z)")
_PRIVATE_USE = re.compile("[\ue000-\uf8ff]")


@dataclass(frozen=True)
class Document:
    path: Path
    upload: bool = False  # a visitor's file: smaller limits, and errors that do not show the server's folders

    @property
    def name(self) -> str:
        return self.path.name if self.upload else str(self.path)

    @property
    def suffix(self) -> str:
        return Path(self.path.name.lower().removesuffix(".gz")).suffix

    def error(self, cause: str, line: int | None = None) -> FileError:
        return FileError(self.name, cause, line)

    def check_unpacked(self, size: int) -> None:
        if size > (limit := self._unpacked_limit()):
            raise self.error(
                f"unpacks to more than {limit // MB:,} MB, the limit for an archive of its size."
            )

    def _unpacked_limit(self) -> int:
        ceiling = _MAX_UNPACKED_UPLOAD if self.upload else MAX_CORPUS_BYTES
        return min(ceiling, max(_ALWAYS_UNPACKED, _MAX_RATIO * self.path.stat().st_size))

    def read_bytes(self) -> bytes:
        limit = MAX_UPLOAD_BYTES if self.upload else MAX_CORPUS_BYTES
        try:
            if self.path.stat().st_size > limit:
                raise self.error(
                    f"is larger than the limit of {limit // MB:,} MB. Split it into several files."
                )
            if self.path.suffix.lower() != ".gz":
                return self.path.read_bytes()
            with gzip.open(self.path) as file:
                content = file.read(self._unpacked_limit() + 1)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise self.error("is cut off or is not a gzip file.") from error
        except OSError as error:
            raise self.error(f"cannot be read ({error.strerror}).") from error
        self.check_unpacked(len(content))
        return content

    @cached_property
    def text(self) -> str:
        # Chat is full of symbols that charset-normalizer takes for misreading, hence the high threshold.
        match = from_bytes(
            self.read_bytes(),
            cp_isolation=["utf_8", "utf_16", "gb18030"],
            threshold=100,
            preemptive_behaviour=False,
        ).best()
        text = "\0" if match is None else str(match)
        # Big5 is valid GB18030 too, but much of it lands on characters that nobody uses.
        garbled = (
            match
            and match.encoding == "gb18030"
            and 50 * len(_PRIVATE_USE.findall(text[:5000])) > len(text[:5000])
        )
        if "\0" in text or garbled:
            raise self.error("is not text in UTF-8, UTF-16 or GB18030, or is cut off. Save it as UTF-8.")
        if self.upload and max(text.count("\n"), text.count("\r")) > MAX_UPLOAD_LINES:
            raise self.error(f"has more than {MAX_UPLOAD_LINES:,} lines, which is the limit.")
        return text

    def lines(self) -> Iterator[tuple[int, str]]:
        """Numbered from 1, without their ends. Unlike `splitlines`, this breaks at CR and LF alone."""
        return enumerate((line[1] for line in _LINE.finditer(self.text)), 1)
