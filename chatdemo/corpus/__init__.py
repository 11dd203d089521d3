"""Corpus sources, readers, cleaning and splits, and the packaged everyday set."""
