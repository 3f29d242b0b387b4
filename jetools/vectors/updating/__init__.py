"""What both trainers need to go on from an earlier model (docs/updating.md)."""
