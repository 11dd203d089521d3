"""Whether a file's `label` field marks right and wrong replies, or is a category of the user's own."""

import math
from functools import cache

from chatdemo.corpus.formats.document import Document
from chatdemo.corpus.formats.samples import Dropped, Found, Reader, Sample


def with_verdicts(reader: Reader) -> Reader:
    """Labels are verdicts if the file has 0, 1 and no other number. So a labelled file is read twice."""

    def read(document: Document) -> Found:
        @cache
        def are_verdicts() -> bool:
            numbers = {_number(found.label) for found in reader(document) if isinstance(found, Sample)}
            return numbers - {None} == {0, 1}

        for found in reader(document):
            if not (isinstance(found, Sample) and found.label and are_verdicts()):
                yield found
            elif (number := _number(found.label)) is None:
                yield Dropped(found.line, "the label is not 0 or 1")
            else:
                yield found._replace(fits=number == 1)

    return read


def _number(label: str) -> float | None:
    try:
        number = float({"true": "1", "false": "0"}.get(label.lower(), label))
    except ValueError:
        return None
    return number if math.isfinite(number) else None
