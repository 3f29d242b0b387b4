"""Sorts records into tiles that threads can train on without conflict."""
