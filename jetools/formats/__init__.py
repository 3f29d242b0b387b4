"""The container and other tools' formats: bytes and arrays only."""
