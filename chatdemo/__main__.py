"""`python -m chatdemo`, which `torchrun -m` and `accelerate launch -m` can start."""

from chatdemo.cli import main

main()
