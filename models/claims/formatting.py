"""Code without what a formatter may change. A hook loads this, so it imports little."""

from ..text.lazy_pattern import lazy_pattern

_JAVASCRIPT = ("js", "jsx", "mjs", "cjs", "ts", "tsx")
_QUOTES_ALIKE = (*_JAVASCRIPT, "py", "dart")
_INDENTED = ("py", "scala")
_BEFORE_A_GROUP = ("return", "yield", "await", "assert", "import", "if", "elif", "while", "with", "in")

_TOKEN = lazy_pattern(
    r'''"""(?s:.*?)(?:"""|\Z)|`[^`]*`?|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?|\w+|\n[ \t]*|\S'''
)
_IMPORT = lazy_pattern(r"(?m)^(?:import|from|use|using) (?:[^\n({]|\([^()]*\)|\{[^{}]*\})*\n?")


def unformatted(code: str, extension: str) -> tuple[list[list[str]], list[str]]:
    """The imports in no order, and the tokens of the rest. `code` has no comments or blank lines."""
    imports = [
        sorted(token for token in _tokens(statement, extension) if token[0] not in "\n,()")
        for statement in _IMPORT.findall(code)
    ]
    return sorted(imports), _tokens(_IMPORT.sub("", code).rstrip(), extension)


def _tokens(code: str, extension: str) -> list[str]:
    tokens: list[str] = [*_TOKEN.findall(f"\n{code}"), "\n"]  # An open string would swallow that last one.
    wrapping = _wrapping_parentheses(tokens)
    kept: list[str] = []
    depth = 0
    for index, token in enumerate(tokens):
        depth = max(0, depth + (token in "([{") - (token in ")]}"))
        if token[0] == "\n":
            is_layout = depth > 0 or extension not in _INDENTED
        else:
            is_layout = index in wrapping or _is_optional(token, tokens[index + 1 : index + 3], extension)
        if not is_layout:
            is_requoted = token[0] == token[-1] == "'" and extension in _QUOTES_ALIKE
            kept.append(f'"{token[1:-1]}"' if is_requoted else token)
    return kept


def _is_optional(token: str, following: list[str], extension: str) -> bool:
    ends_line = following[0][0] == "\n"
    if token == ";":
        return extension in _JAVASCRIPT and (ends_line or following[0] == "}")
    # On one line, `(a,)` may be a tuple.
    return token == "," and (following[-1] in ")]}" if ends_line else following[0] in "]}")


def _wrapping_parentheses(tokens: list[str]) -> set[int]:
    """The places of those that only let an expression stand on lines of its own."""
    opened: list[int] = []
    wrapping: set[int] = set()
    for index, token in enumerate(tokens):
        if token == "(":
            opened.append(index)
        elif token == ")" and opened:
            start = opened.pop()
            before = tokens[start - 1]
            is_group = (
                before in _BEFORE_A_GROUP or before in "=&|?:" or tokens[start - 2 : start] == ["=", ">"]
            )
            if is_group and tokens[start + 1][0] == tokens[index - 1][0] == "\n":
                wrapping.update((start, index))
    return wrapping
