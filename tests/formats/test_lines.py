from jetools.formats.lines import read_word_list


def test_a_word_list_drops_comments_but_keeps_hashtags(tmp_path):
    (tmp_path / "list").write_text("# comment\r\ncafé\r\n\r\n#tag\r\nnew york", "utf-16")
    assert list(read_word_list(tmp_path / "list")) == ["café", "#tag", "new york"]
