"""The compiled forms of the few heavy operations. This is the only folder that knows Numba.

`transformer/operations.py` says what each one computes. Here each output is summed in one fixed order, whatever
else is in the batch and however many threads share the work, so its bits never depend on either.
"""
