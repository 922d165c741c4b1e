"""The terminal side: the app, and the commands that do the same work without a screen."""

import os

# Before NumPy loads. Nothing here gains from BLAS's threads, and they spin on the cores that the kernels need.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
