import os

# As the command does. With tests in parallel, idle BLAS threads would spin on every core.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
