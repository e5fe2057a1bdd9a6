"""Process-wide settings. Only the command makes them, since a library has no right to."""

import gc
import os


def tune() -> None:
    """Set up the garbage collector for a batch run."""
    # Imports make many lasting objects, and a run makes few cycles; collecting often would only
    # cost time.
    gc.set_threshold(200_000)
    # Nothing here multiplies large matrices, and the idle threads would spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
