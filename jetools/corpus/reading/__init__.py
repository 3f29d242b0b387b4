"""From files, folders and archives to documents of UTF-8 text."""
