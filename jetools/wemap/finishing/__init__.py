"""The steps that follow the last epoch."""
