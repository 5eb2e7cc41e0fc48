"""Sweeps and analyses of the bottleneck."""
