"""Each benchmark times arena and a peer in turn, in one run on one thread, and checks their answers."""

import os

for variable in "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "NUMBA_NUM_THREADS", "RAYON_NUM_THREADS":
    os.environ[variable] = "1"
os.environ["AEQ_SHOW_PROGRESS"] = "FALSE"  # so that no peer spends time on progress bars
