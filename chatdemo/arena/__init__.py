"""Blind votes between two models, and the ratings that follow from them."""
