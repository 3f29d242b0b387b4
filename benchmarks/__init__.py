"""Speed beside the peers (`make bench`) and beside the hardware (`make bench-kernels`)."""
