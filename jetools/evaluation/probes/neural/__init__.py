"""The networks behind `--probe neural`. Importing a module here needs the `neural` extra."""
