"""Training, evaluation and export. Needs the `train` extra."""

import os

# torch's threads spin by default, and one other busy program then slows training tenfold.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
