"""Whether a file's `label` field marks right and wrong replies, or is a category of the user's own."""

from functools import cache

from chatdemo.corpus.formats.document import Document
from chatdemo.corpus.formats.samples import Found, Reader, Sample

_FITS = {"1": True, "1.0": True, "true": True, "0": False, "0.0": False, "false": False}


def with_verdicts(reader: Reader) -> Reader:
    """Labels are verdicts if the whole file has both, and no other. So a labelled file is read twice."""

    def read(document: Document) -> Found:
        @cache
        def are_verdicts() -> bool:
            labelled = (found for found in reader(document) if isinstance(found, Sample) and found.label)
            return set(map(_fits, labelled)) == {True, False}

        for found in reader(document):
            if isinstance(found, Sample) and found.label and are_verdicts():
                found = found._replace(fits=_fits(found))
            yield found

    return read


def _fits(sample: Sample) -> bool | None:
    return _FITS.get(sample.label.strip().lower())
