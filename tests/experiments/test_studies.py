from click.testing import CliRunner

from experiments import __main__ as studies
from experiments.study import Study


def test_a_command_runs_again_only_if_it_changed_or_its_output_is_gone(tmp_path):
    def run(word):
        study = Study(tmp_path, tmp_path, [1], tmp_path)
        return study.run("out", "sh", "-c", f"echo {word} >> order; touch out")

    run("a"), run("a"), run("b").unlink(), run("b"), run("b")
    assert (tmp_path / "order").read_text().split() == ["a", "b", "b"]


def test_a_study_without_its_data_is_named_and_the_others_write_their_tables(tmp_path, monkeypatch):
    def seeds(study):
        yield "ours", [{"score": seed, "cost": 7} for seed in study.seeds]
        yield "peer", [{"score": 0.5}]

    monkeypatch.setitem(studies.STUDIES, "news", seeds)
    result = CliRunner().invoke(studies.main, [str(tmp_path), str(tmp_path), "graph", "news"])
    assert result.exit_code == 1 and "graph: " in result.output and "Wiki_edgelist" in result.output
    assert "| ours | 2 (1 to 3) | 7 |\n| peer | 0.5 |  |" in (tmp_path / "news.md").read_text()
