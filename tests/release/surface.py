"""What scripts and programs can rely on: commands, options, JSON keys and Python names.

The surface maps each subject, such as "jetools vocab", to a list of facts about it.
To record that of a release, build it in a folder RELEASE, install the `eval` extra, and run:

    PYTHONPATH=RELEASE python tests/release/surface.py > tests/release/COMMIT.json

It uses only what every release has, so it imports nothing else from the tests.
"""

import dataclasses
import inspect
import json
import tempfile
from pathlib import Path

import click
from click.testing import CliRunner

import jetools
from jetools.cli import pipeline
from jetools.cli.main import cli

RELEASED = Path(__file__).parents[1] / "fixtures" / "v1"
# The one kind of fact that may go but not appear: a new requirement breaks existing callers.
REQUIRES = "requires "
OPERATORS = ("__len__", "__iter__", "__contains__", "__getitem__")


def current_surface(folder):
    """The surface of the jetools that is imported. `folder` takes some small files."""
    _make_inputs(folder)
    return {
        **dict(command_facts("jetools", cli)),
        **dict(command_facts("jetools-pipeline", pipeline.command)),
        **dict(_json_keys(folder)),
        **dict(_exported_names()),
        **dict(_returned_objects(folder)),
    }


def breaks(released, current):
    """A line for each thing that worked with the released surface and would now fail."""
    found = []
    for subject, facts in released.items():
        if subject not in current:
            found.append(f"{subject}: gone")
            continue
        lost = [f for f in facts if f not in current[subject] and not f.startswith(REQUIRES)]
        added = [f for f in current[subject] if f not in facts and f.startswith(REQUIRES)]
        found += [f"{subject}: lost '{fact}'" for fact in lost]
        found += [f"{subject}: now {fact}" for fact in added]
    return found


def command_facts(name, command):
    context, facts = click.Context(command, **command.context_settings), []
    parameters = command.get_params(context)
    for place, argument in enumerate(p for p in parameters if isinstance(p, click.Argument)):
        facts += [f"argument {place}"] + [f"argument {place} repeats"] * (argument.nargs == -1)
        facts += [f"{REQUIRES}argument {place}"] * argument.required
    for option in (p for p in parameters if isinstance(p, click.Option)):
        kind = "flag" if option.is_flag else f"{option.nargs} value"
        for spelling in [*option.opts, *option.secondary_opts]:
            facts += [f"{spelling}: {kind}"] + [f"{spelling} repeats"] * option.multiple
        longest = max(option.opts, key=len)
        facts += [f"{longest}={choice}" for choice in getattr(option.type, "choices", ())]
        facts += [f"{REQUIRES}{longest}"] * option.required
    yield name, facts
    if isinstance(command, click.Group):
        for child in command.list_commands(context):
            yield from command_facts(f"{name} {child}", command.get_command(context, child))


def _make_inputs(folder):
    lines = (RELEASED / "text.txt").read_text("utf-8").splitlines()
    pairs = [("boat", "river"), ("cake", "bread"), ("boat", "oven"), ("fish", "flour")]
    wic = "bank\tN\t1-1\tthe bank river\tthe bank cake\nboat\tN\t1-1\ta boat rows\ta boat crew\n"
    files = {
        "text.txt": "".join(f"{line}\n" for line in lines),
        "glove.txt": "boat 1 0.5 0\nriver 0.5 1 0\ncake 0 0.5 1\n",
        "glove-vocab.txt": "boat 5\nriver 3\ncake 2\n",
        "pairs.txt": "".join(f"{a}\t{b}\t{9 - n}\n" for n, (a, b) in enumerate(pairs)),
        "analogies.txt": ": places\nboat river cake oven\ncrew boat baker bread\n",
        "group.txt": "boat\nriver\nfish\n\ncake\n",
        "scws.txt": "".join(
            f"{n}\t{a}\tn\t{b}\tn\tthe <b> {a} </b> rows\tthe <b> {b} </b> bakes\t{9 - n}\n"
            for n, (a, b) in enumerate(pairs)
        ),
        **{f"wic/{part}.data.txt": wic for part in ("train", "dev")},
        **{f"wic/{part}.gold.txt": "F\nT\n" for part in ("train", "dev")},
        "labelled.txt": "".join(f"{'ab'[n % 2]}\t{line}\n" for n, line in enumerate(lines)),
        "tagged.txt": "the O\nriver B-LOC\n\nthe O\nbaker B-PER\n\n" * 4,
        "trec/documents": "".join(
            f"<DOC>\n<DOCNO>d{n}</DOCNO>\n{line}\n</DOC>\n" for n, line in enumerate(lines)
        ),
        "trec/topics": "<top>\n<num>1</num><title>boat</title>\n</top>\n",
        "trec/judgements": "1 0 d0 1\n",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    for line in (
        "vocab @text.txt --tokenizer words --min-count 2 -o @vocab.bin",
        "cooccur @text.txt --vocab @vocab.bin -o @records.bin",
        "shuffle @records.bin --format glove -o @glove-records.bin",
        "train-wemap @records.bin --dim 4 --epochs 2 --deterministic -o @wemap.bin",
        "train-ste @text.txt --vocab @vocab.bin --topics 2 --dim 4 --epochs 2 --sample 0 "
        "--deterministic -o @ste.bin",
    ):
        _run(line, folder)


def _run(line, folder):
    """The standard output of a command, in which @ marks the name of a file in `folder`."""
    arguments = [str(folder / word[1:]) if word[0] == "@" else word for word in line.split()]
    result = CliRunner().invoke(cli, arguments, catch_exceptions=False)
    assert result.exit_code == 0, f"{line}: {result.stderr}"
    return result.stdout


def _json_keys(folder):
    made = ("vocab", "records", "glove-records", "wemap", "ste")
    tasks = {
        "similarity": "@pairs.txt",
        "analogy": "@analogies.txt",
        "outlier": "@group.txt",
        "scws": "@scws.txt",
        "wic": "@wic",
        "coherence": "@text.txt",
        "heldout": "@text.txt",
        "classify": "@labelled.txt --folds 2",
        "ner": "@tagged.txt --folds 2",
        "retrieval": "@trec --weight 0.5",
    }
    lines = [
        *(f"info @{name}.bin" for name in made),
        "info @glove.txt",
        "info @glove-vocab.txt",
        "topics @ste.bin",
        "infer @ste.bin @text.txt --tokens",
        "neighbors @wemap.bin boat",
        "neighbors @ste.bin boat",
        "neighbors @ste.bin boat --topic 1",
        "neighbors @ste.bin boat --context river",
        *(f"eval {task} @ste.bin {data} --resamples 20" for task, data in tasks.items()),
        "eval similarity @ste.bin @pairs.txt --resamples 20 --against @wemap.bin",
    ]
    for line in lines:
        yield f"{line.replace('@', '')} --json", _keys_printed(_run(f"{line} --json", folder))
    for kind in ("wemap", "ste"):
        printed = _run(f"info @{kind}.checkpoint --json", RELEASED)
        yield f"info {kind}.checkpoint --json", _keys_printed(printed)


def _keys_printed(output):
    """Every key, and the values that a script selects rows by."""
    rows = list(map(json.loads, output.splitlines()))
    selectors = ("kind", "format", "task", "metric", "method", "baseline")
    values = {f"{key}={row[key]}" for row in rows for key in selectors if key in row}
    return sorted({key for row in rows for key in _nested_keys(row)} | values)


def _nested_keys(row):
    for key, value in row.items():
        yield key
        if isinstance(value, dict):
            yield from (f"{key}.{inner}" for inner in _nested_keys(value))


def _exported_names():
    yield "jetools.__all__", sorted(jetools.__all__)
    for name in jetools.__all__:
        value = getattr(jetools, name)
        if inspect.isclass(value):
            yield from _class(f"jetools.{name}", value)
        else:
            yield f"jetools.{name}()", parameter_facts(value)


def _class(name, kind):
    bases = [base for base in kind.__mro__[1:] if base.__module__ == "builtins"]
    inherited = {attribute for base in bases for attribute in dir(base)}
    offered = [attribute for attribute in _public(kind) if attribute not in inherited]
    exported = [other for other in jetools.__all__ if getattr(jetools, other) in kind.__mro__[1:]]
    parents = [*exported, *(base.__name__ for base in bases if base is not object)]
    yield name, offered + [f"is a {parent}" for parent in parents]
    if inspect.isfunction(kind.__init__):
        yield f"{name}()", parameter_facts(kind)
    for attribute in offered:
        if inspect.isroutine(method := getattr(kind, attribute)) and callable(method):
            yield f"{name}.{attribute}()", parameter_facts(method)


def _public(value):
    return [name for name in dir(value) if not name.startswith("_") or name in OPERATORS]


def parameter_facts(function):
    facts = []
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            facts.append(parameter.kind.description)
            continue
        if parameter.kind != parameter.POSITIONAL_ONLY:
            facts.append(f"{parameter.name}=")
        if parameter.kind != parameter.KEYWORD_ONLY:
            facts.append(f"{parameter.name} at {place}")
        if parameter.default is parameter.empty:
            facts.append(REQUIRES + parameter.name)
    return facts


def _returned_objects(folder):
    models = {name: jetools.load(folder / name) for name in ("wemap.bin", "ste.bin", "glove.txt")}
    for name, model in models.items():
        yield f"load({name})", list(_attributes(model))
    wemap, ste, _ = models.values()
    score = jetools.evaluate(jetools.SimilarityTask(), ste, folder / "pairs.txt", against=wemap)[0]
    returned = {
        "topics()": jetools.topics(ste)[0],
        "infer()": next(iter(jetools.infer(ste, [["boat"]]))),
        "neighbors()": next(iter(jetools.neighbors(ste, "boat"))),
        "evaluate()": score,
        "evaluate().comparison": score.comparison,
        "Model.senses()": ste.senses("boat")[0],
        "Model.topics()": ste.topics()[0],
    }
    for name, value in returned.items():
        order = [f"{field.name} at {n}" for n, field in enumerate(dataclasses.fields(value))]
        yield f"result of {name}", _public(value) + order
    # A Model hands out these objects of the inner layers. Their data is pinned, not their methods.
    for name, value in {
        "trained (WeMAP)": wemap.trained,
        "ste": ste.ste,
        "table": ste.table,
        "vocabulary": ste.vocabulary,
    }.items():
        yield f"Model.{name}", list(_data(value))


def _data(value):
    for name in _public(value):
        if not inspect.ismethod(datum := getattr(value, name)):
            yield from _name_and_type(name, datum)


def _attributes(model):
    """Each name that works on this model."""
    for name in _public(model):
        try:
            value = getattr(model, name)
        except jetools.JetoolsError:
            continue
        yield from _name_and_type(name, value)


def _name_and_type(name, value):
    """The name, and the value's type if that is one of Python's or NumPy's."""
    yield name
    if (kind := type(value).__name__) in ("str", "int", "list", "dict", "ndarray", "NoneType"):
        yield f"{name}: {kind}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        surface = current_surface(Path(scratch))
    entries = (f"{json.dumps(subject)}: {json.dumps(facts)}" for subject, facts in surface.items())
    print("{", ",\n".join(entries), "}", sep="\n")
