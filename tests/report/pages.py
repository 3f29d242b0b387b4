"""Reads a report back without a browser."""

import json
from html.parser import HTMLParser

HOSTILE = ["</script><script>window.injected=1</script>", "<!--<script>", '"><b>$title&amp;']
FORMULA = '=cmd|"x",y'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.data = [], None
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        if self.data is None and self.tags and self.tags[-1][1].get("id") == "data":
            self.data = json.loads(data)
