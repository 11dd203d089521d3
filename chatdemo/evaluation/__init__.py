"""Metrics as pure functions, and the evaluation report."""
