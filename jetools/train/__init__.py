"""The run that both trainers share: resolve, plan, fit, finish and save."""
