"""A retrieval collection in TREC's formats: documents, topics and relevance judgements."""

import dataclasses
import html
import re
from collections.abc import Iterator, Sequence

from jetools.corpus.settings import TextOptions
from jetools.evaluation.datasets.files import DataFile
from jetools.evaluation.datasets.splits import gather_files
from jetools.runtime.errors import JetoolsError
from jetools.runtime.io.locations import Location
from jetools.runtime.messages import counted, warn

Judgements = dict[str, dict[str, int]]

_FLAGS = re.IGNORECASE | re.DOTALL
_MARKUP = re.compile(r"<(dochdr|docoldno|script|style)\b.*?</\1\s*>|<[/!?]?[a-z][^<>]*>", _FLAGS)
_JUDGEMENT = re.compile(r"\s*(\S+)\s+\S+\s+(\S+)\s+(-?\d{1,9})\s*")
_ROLES = {
    "documents": "<DOC> elements",
    "topics": "<top> elements",
    "judgements": "lines of `topic 0 docno relevance`",
}


@dataclasses.dataclass(frozen=True)
class Collection:
    """Texts by their ids. `judgements` gives each judged query's grades by document."""

    name: str
    documents: dict[str, str]
    queries: dict[str, str]
    judgements: Judgements


def read_collections(
    data: Sequence[Location], text: TextOptions, query_ids: str = "auto"
) -> list[Collection]:
    """Each folder is a collection, unless the parts of one are spread over the arguments."""
    groups = gather_files(data, text)
    if any(set(map(_role, files)) < set(_ROLES) for _, files in groups):
        name = next((folder for folder, _ in groups if folder), None)
        groups = [(name, [file for _, files in groups for file in files])]
    return [_collection(folder, files, query_ids) for folder, files in groups]


def _role(file: DataFile) -> str:
    """Which part of a collection a file is, judged by its start, where a preamble may stand."""
    opening = re.search(r"<(doc|top)[\s>]", "\n".join([*file.lines[:200], ""]), _FLAGS)
    if opening:
        return "documents" if opening[1].lower() == "doc" else "topics"
    if any(map(_JUDGEMENT.fullmatch, file.lines[:10])):
        return "judgements"
    kinds = ", ".join(f"{role} ({form})" for role, form in _ROLES.items())
    raise JetoolsError(f"{file.label}: it holds none of: {kinds}. Name the other files alone.")


def _collection(folder: str | None, files: list[DataFile], query_ids: str) -> Collection:
    by_role = {role: [file for file in files if _role(file) == role] for role in _ROLES}
    for role, form in _ROLES.items():
        if not by_role[role]:
            raise JetoolsError(
                f"{folder or files[0].label}: the collection has no {role} ({form}). "
                "Give its documents, topics and judgements, or a folder that holds them."
            )
    documents = _read_documents(by_role["documents"])
    queries = _read_topics(by_role["topics"])
    judgements = _read_judgements(by_role["judgements"])
    if query_ids == "position":
        queries = {str(position): query for position, query in enumerate(queries.values(), 1)}
    collection = Collection(folder or by_role["documents"][0].path, documents, queries, judgements)
    _check_judgements(collection, by_role["judgements"][0].label, query_ids)
    return collection


def _elements(file: DataFile, tag: str) -> Iterator[tuple[int, str]]:
    """The first line and the content of each element. This is SGML, which XML parsers refuse."""
    text = "\n".join(file.lines)
    line, counted_to, start = 1, 0, None
    for mark in re.finditer(rf"<(/?){tag}(?:\s[^<>]*)?>", text, _FLAGS):
        if start is not None and not mark[1]:
            break
        if start is not None:
            yield line, text[start : mark.start()]
            start = None
            continue
        line, counted_to = line + text.count("\n", counted_to, mark.start()), mark.start()
        if mark[1]:
            raise file.error(line, f"</{tag}> closes nothing")
        start = mark.end()
    if start is not None:
        raise JetoolsError(
            f"{file.label}, line {line}: <{tag}> is never closed. Is the file cut short?"
        )


def _field(element: str, tag: str) -> re.Match[str] | None:
    """A field runs to the next tag, as TREC's topics do not close theirs."""
    return re.search(rf"<{tag}>(.*?)(?=</?[a-z]+>|\Z)", element, _FLAGS)


def _read_documents(files: Sequence[DataFile]) -> dict[str, str]:
    documents: dict[str, str] = {}
    for file in files:
        for line, element in _elements(file, "doc"):
            field = _field(element, "docno")
            if field is None or not (name := field[1].strip()):
                raise file.error(line, "this document has no <DOCNO>")
            if name in documents:
                raise file.error(line, f"document {name} is there twice")
            content = element[: field.start()] + element[field.end() :]
            documents[name] = html.unescape(_MARKUP.sub(" ", content))
    return documents


def _read_topics(files: Sequence[DataFile]) -> dict[str, str]:
    queries: dict[str, str] = {}
    for file in files:
        for line, element in _elements(file, "top"):
            number, title = _field(element, "num"), _field(element, "title")
            if number is None or title is None or not number[1].strip():
                raise file.error(line, "this topic needs a <num> and a <title>")
            name = _topic_id(re.sub(r"(?i)^\s*number\s*:", "", number[1]).strip())
            if name in queries:
                raise file.error(line, f"topic {name} is there twice")
            queries[name] = html.unescape(re.sub(r"(?i)^\s*topic\s*:", "", title[1]))
    return queries


def _read_judgements(files: Sequence[DataFile]) -> Judgements:
    judgements: Judgements = {}
    for file in files:
        for number, line in file.numbered():
            row = _JUDGEMENT.fullmatch(line)
            if row is None:
                if line.lstrip().startswith("#"):
                    continue
                raise file.error(number, f"expected `topic 0 docno relevance`, not {line[:60]!r}")
            grade = int(row[3])
            if judgements.setdefault(_topic_id(row[1]), {}).setdefault(row[2], grade) != grade:
                raise file.error(number, f"document {row[2]} already has another grade here")
    return judgements


def _topic_id(number: str) -> str:
    """Early TREC topics are numbered 051, and their judgements 51."""
    return re.sub(r"^0+(?=\d+$)", "", number)


def _check_judgements(collection: Collection, label: str, query_ids: str) -> None:
    queries, judgements = collection.queries, collection.judgements
    unmatched = [topic for topic in judgements if topic not in queries]
    if unmatched:
        problem = (
            f"{label}: {len(unmatched):,} of its {counted(len(judgements), 'topic')} match no "
            f"query (such as {', '.join(unmatched[:3])})."
        )
        positions = {str(position) for position in range(1, len(queries) + 1)}
        if query_ids == "auto" and set(judgements) <= positions:
            raise JetoolsError(
                f"{problem} It seems to number the queries by position, as Cranfield does; "
                "if so, use --query-ids position."
            )
        if query_ids != "num" or len(unmatched) == len(judgements):
            raise JetoolsError(
                f"{problem} Check that the files belong together; --query-ids num scores "
                "just the topics whose numbers match."
            )
        warn(f"{problem} They are left out.")
    judged = {document for grades in judgements.values() for document in grades}
    absent = sorted(judged - collection.documents.keys())
    if absent:
        problem = (
            f"{label}: {len(absent):,} of its {counted(len(judged), 'document')} are not in the "
            f"collection (such as {absent[0]})."
        )
        if len(absent) == len(judged):
            raise JetoolsError(f"{problem} Check that the files belong together.")
        warn(f"{problem} They count as never found.")
