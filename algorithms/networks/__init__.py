"""The published networks. Only this folder imports torch."""

import os

# OpenMP's threads would spin between operations. Beside other work they then hold the very cores that they are waiting
# for, and training takes twenty times as long. OpenMP reads this once, when torch is imported.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
