"""Beam search and sampling over a step function, on token ids alone."""
