"""`python -m trapd` is `trapctl`, for launchers such as torchrun."""

from trapd.cli import main

main()
