"""The former home of these names, until their users have moved."""

from jetools.formats.decoding import is_utf8 as is_utf8
from jetools.formats.lines import read_lines as read_lines
