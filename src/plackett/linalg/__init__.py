"""Solving with an information matrix: dense, sparse, by conjugate gradients and by probes."""
