"""STE's parameters and kernels, which training and inference share."""
