"""An instruction file as passages: paragraphs, list items, table cells and lines of shell code."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from ..text.lazy_pattern import lazy_pattern
from .trees import is_tree, noted_paths

# Without HTML, the text between tags such as <rules> is read like any other.
_BLOCKS = MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline")
_INLINE = MarkdownIt("commonmark", {"html": False})
_FRONT_MATTER = lazy_pattern(r"\A---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|\Z)", re.DOTALL)
_HIDDEN = lazy_pattern(
    r"`[^`\n]*+`|(<!--.*?(?:-->|\Z)|^[ \t]*+</?[\w-]++>[ \t]*+$)", re.DOTALL | re.MULTILINE
)
_PLAIN = ("", "text", "txt", "plain", "plaintext")
_SHELLS = (
    *_PLAIN,
    "sh",
    "bash",
    "zsh",
    "shell",
    "shell-session",
    "console",
    "powershell",
    "pwsh",
    "fish",
    "cmd",
)
_LISTS = ("bullet_list", "ordered_list")
_CODE = ("fence", "code_block")
_LATER_STEPS = 8
_COMMENT = lazy_pattern(r"(?:^|\s)#+(?:\s|$)")
_STEP = lazy_pattern(r"(?i)(?:step )?\d+[.:)] |(?:run )?(?:format|lint|test|type.?check)\w*$")
_NEXT_STEP = lazy_pattern(r"(?i)(?:then|next|finally|step \d|\d\.)\W")
_READ = lazy_pattern(r"(?i)\b(?:read|review|consult)\b")
_DOCUMENT = lazy_pattern(r"[\w./-]+\.md")
_IMPORT = lazy_pattern(r"`[^`]*+`|(?<!\S)@((?:\\ |[^\s`])+)")


@dataclass(frozen=True)
class Passage:
    line: int
    text: str
    """Without emphasis. Code keeps its backticks, line breaks stay, and a link to read names its file."""
    leads: tuple[str, ...] = ()
    """What introduces it, the nearest first: items above it, a paragraph, its column, its heading."""
    headings: tuple[str, ...] = ()
    is_code: bool = False
    comment: str = ""
    """Beside or above a line of code."""
    later_steps: tuple[str, ...] = ()
    """The items that follow its own in a numbered list."""


def passages_of(text: str) -> list[Passage]:
    passages: list[Passage] = []
    headings: dict[int, str] = {}
    sections: list[tuple[tuple[str, ...], list[SyntaxTreeNode]]] = [((), [])]
    for node in SyntaxTreeNode(_BLOCKS.parse(_visible(text))).children:
        if node.type == "heading":
            level = int(node.tag[1])
            headings = {at: title for at, title in headings.items() if at < level} | {level: _text(node)}
            passages.append(Passage(_line(node), headings[level], (), tuple(headings.values())[:-1]))
            sections.append((tuple(headings.values()), []))
        else:
            sections[-1][1].append(node)
    introductions: dict[tuple[str, ...], str] = {}  # "Run these:" may have its commands under subheadings.
    for titles, nodes in sections:
        is_step = bool(titles) and _STEP.match(titles[-1])  # Then the heading above it leads as well.
        leads = titles[::-1][: 2 if is_step else 1]
        if introduction := introductions.get(titles[:-1]):
            leads = (leads[0], introduction, *leads[1:])
        if nodes and nodes[-1].type == "paragraph" and _text(nodes[-1]).endswith(":"):
            introductions[titles] = _text(nodes[-1])
        passages += [replace(each, headings=titles) for each in _blocks(nodes, (), leads)]
    return sorted(passages, key=lambda passage: passage.line)


def front_matter(text: str) -> str:
    return (found[1] or "") if (found := _FRONT_MATTER.match(text)) else ""


def imports_of(text: str) -> list[str]:
    """The paths of `@path` mentions outside code."""
    prose = (token.content for token in _BLOCKS.parse(_visible(text)) if token.type == "inline")
    return [path.replace("\\ ", " ") for each in prose for path in _IMPORT.findall(each) if path]


def _visible(text: str) -> str:
    """Front matter, comments and lone tags become blank lines, so that line numbers hold."""
    text = _FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), text)
    return _HIDDEN.sub(lambda found: "\n" * found[0].count("\n") if found[1] else found[0], text)


def _blocks(
    nodes: Sequence[SyntaxTreeNode], outer: tuple[str, ...], heading: tuple[str, ...] = ()
) -> Iterator[Passage]:
    """A heading leads its section to the end of the first list or code block, and on after a "Then:"."""
    paragraph: tuple[str, ...] = ()
    title = heading
    for node in nodes:
        if node.type == "paragraph" and _NEXT_STEP.match(_text(node)):
            heading = title
        leads = (*paragraph, *outer, *heading)
        if node.type == "paragraph":
            yield Passage(_line(node), _text(node), (*outer, *heading))
            paragraph = (_text(node),)
            continue
        if node.type in _LISTS:
            items = [list(_item(item, leads)) for item in node.children]
            steps = [item[0].text if item and node.type == "ordered_list" else "" for item in items]
            for after, item in enumerate(items, 1):
                later = tuple(filter(None, steps[after : after + _LATER_STEPS]))
                yield from (replace(each, later_steps=later) if later else each for each in item)
        elif node.type in _CODE:
            yield from _code(node, leads)
        elif node.type == "table":
            yield from _table(node, leads)
        elif node.type == "blockquote":
            yield from _blocks(node.children, leads)
            continue
        paragraph, heading = (), ()


def _item(item: SyntaxTreeNode, leads: tuple[str, ...]) -> Iterator[Passage]:
    nodes = item.children
    if nodes and nodes[0].type == "paragraph":
        yield Passage(_line(nodes[0]), _text(nodes[0]), leads)
        nodes, leads = nodes[1:], (_text(nodes[0]), *leads)
    yield from _blocks(nodes, leads)


def _code(node: SyntaxTreeNode, leads: tuple[str, ...]) -> Iterator[Passage]:
    if node.info.strip().partition(" ")[0].lower() not in _SHELLS:
        return
    lines, first = node.content.split("\n"), _line(node) + (node.type == "fence")
    if is_tree(node.content):
        for index, path, note in noted_paths(lines):
            yield Passage(first + index, f"`{path}`", leads, is_code=True, comment=note)
        return
    above, continued = "", False
    for number, line in enumerate(lines, first):
        command, *comment = _COMMENT.split(line.strip().removeprefix("$ "), maxsplit=1)
        if not command:
            above = " ".join([above, *comment]).strip() if comment else ""
        elif not continued and "`" not in command:
            said = " ".join([above, *comment]).strip()
            yield Passage(number, f"`{command.rstrip(' &' + chr(92))}`", leads, is_code=True, comment=said)
        continued = line.endswith("\\") and not line.rstrip(" \\").endswith("&&")


def _table(node: SyntaxTreeNode, leads: tuple[str, ...]) -> Iterator[Passage]:
    """A cell is led by its column's name, and by the other cells of its row under theirs."""
    head, *rows = (row for part in node.children for row in part.children)
    columns = [_text(cell) for cell in head.children]
    for row in rows:
        cells = [(column, _text(cell)) for column, cell in zip(columns, row.children, strict=False)]
        for index, (column, text) in enumerate(cells):
            others = (f"{name}: {other}" for at, (name, other) in enumerate(cells) if at != index)
            yield Passage(_line(row), text, (column, *others, *leads))


def _line(node: SyntaxTreeNode) -> int:
    return (node.map or (0, 0))[0] + 1


def _text(node: SyntaxTreeNode) -> str:
    return _plain(node.children[0].content) if node.children else ""


@lru_cache(maxsize=4096)  # The versions of a file share most of their paragraphs.
def _plain(source: str) -> str:
    pieces: list[str] = []
    target = ""
    for token in _INLINE.parseInline(source)[0].children or ():
        if token.type == "link_open":
            target = str(token.attrGet("href"))
        elif token.type == "link_close":
            if _DOCUMENT.fullmatch(target) and _READ.search(source) and ".md" not in "".join(pieces[-2:]):
                pieces.append(f" (`{target}`)")
        elif token.type == "code_inline":
            pieces.append(f"`{token.content.replace('`', '')}`")
        elif token.type in ("softbreak", "hardbreak"):
            pieces.append("\n")
        elif token.type == "text":
            pieces.append(token.content.replace("`", "'"))
    return "".join(pieces).strip()
