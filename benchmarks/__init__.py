"""Comparisons that run side by side on this machine: python -m benchmarks"""
