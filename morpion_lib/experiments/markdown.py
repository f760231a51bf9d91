"""Editing Markdown where a parser finds cause, and leaving the rest as typed. Internal."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import accumulate, pairwise
from typing import Any

from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin

Edit = tuple[int, int, str]  # Where the old text begins and ends, and the new text.
_MEDIA, _LINKS = ("img", "video", "audio", "source", "track"), ("src", "poster")
_ELSEWHERE = re.compile(r"[a-z][a-z0-9+.-]*:|[/#?]|$", re.IGNORECASE)  # Than beside the notebook.


def _noting_places(rule: Callable[..., bool]) -> Callable[..., bool]:
    """markdown-it knows the lines of a block, but not where in it a link or a tag lies."""

    def noting(state: StateInline, silent: bool) -> bool:
        begin, count = state.pos, len(state.tokens)
        if (found := rule(state, silent)) and not silent:
            token = next(each for each in state.tokens[count:] if each.type != "text")
            token.meta["places"] = [begin, state.pos - 1]
            if token.type in ("link_open", "image"):
                bracket = state.src.index("[", begin)
                token.meta["places"].insert(1, state.md.helpers.parseLinkLabel(state, bracket))
        return found

    return noting


def _parser() -> MarkdownIt:
    parser = MarkdownIt().enable("table").use(footnote_plugin, inline=False, move_to_end=False)
    parser.use(amsmath_plugin).use(dollarmath_plugin, allow_digits=False, double_inline=True)
    ruler = parser.inline.ruler
    for name, rule in zip(ruler.get_active_rules(), ruler.getRules(""), strict=True):
        if name in ("link", "image", "html_inline", "math_inline"):
            ruler.at(name, _noting_places(rule))
    return parser


_PARSER = _parser()


def _placed(text: str) -> Iterator[tuple[Token, list[int]]]:
    """Each link, picture, tag and formula, with its first place, any "]", and its last place."""
    starts, at = [0, *accumulate(len(line) + 1 for line in text.split("\n"))], 0
    for block in _PARSER.parse(text):
        tokens = block.children
        if block.type == "html_block":
            (inline,) = _PARSER.parseInline(block.content)
            tokens = [each for each in inline.children or [] if each.type == "html_inline"]
        if not (tokens and block.map):
            continue
        places, at = list[int](), max(at, starts[block.map[0]])
        # The parser has taken out each line's "> " and indent, and the \ of a table's \|.
        for piece in re.split(r"[\n|]", block.content):
            at = text.index(piece.lstrip(), at) + len(piece.lstrip())
            places += range(at - len(piece), at + 1)
        for token in tokens:
            if "places" in token.meta:
                yield token, [places[each] for each in token.meta["places"]]


def _edited(text: str, edits: list[Edit]) -> str:
    for begin, end, new in sorted(edits, reverse=True):
        text = text[:begin] + new + text[end:]
    return text


def _tag(token: Token) -> Any:
    return (
        BeautifulSoup(token.content, "html.parser").find() if token.type == "html_inline" else None
    )


def without_spans(text: str, name: str, keep_words: bool) -> str:
    """Without the spans of that class."""
    edits, opened = list[Edit](), list[tuple[Any, int, int]]()
    for token, (first, *_, last) in _placed(text):
        if (tag := _tag(token)) and tag.name == "span":
            opened.append((tag, first, last + 1))
        elif token.content.lower() == "</span>" and opened:
            tag, begin, end = opened.pop()
            if name in tag.get("class", []) and keep_words:
                edits += [(begin, end, ""), (first, last + 1, "")]
            elif name in tag.get("class", []):
                edits = [*(each for each in edits if each[0] < begin), (begin, last + 1, "")]
    return _edited(text, edits)


def relinked(text: str, copy: Callable[[str], str]) -> str:
    """Local pictures get the addresses that `copy` gives. Links to local files become text."""

    def is_dead(address: Any) -> bool:
        # The "x" of E[s](x) is no file, in a formula that only Jupyter would know for one.
        return not _ELSEWHERE.match(address) and bool(re.search(r"[./]|^\w{4}", address))

    def is_ours(address: Any) -> bool:
        return address.startswith("attachment:") or not _ELSEWHERE.match(address)

    edits = list[Edit]()
    for token, (first, *bracket, last) in _placed(text):
        tag = _tag(token)
        if token.type == "link_open" and is_dead(token.attrs["href"]):
            edits += [(first, first + 1, ""), (bracket[0], last + 1, "")]
        elif token.type == "image" and is_ours(address := str(token.attrs["src"])):
            title = token.attrs.get("title")
            title = f" {json.dumps(title, ensure_ascii=False)}" if title else ""
            edits.append((bracket[0], last + 1, f"]({copy(address)}{title})"))
        elif tag and tag.name in _MEDIA and (own := [x for x in _LINKS if is_ours(tag.get(x, ""))]):
            tag.attrs |= {name: copy(tag[name]) for name in own}
            edits.append((first, last + 1, str(tag).removesuffix(f"</{tag.name}>")))
        elif tag and tag.name == "a" and is_dead(tag.get("href", "")):
            edits.append((first, last + 1, "<a>"))
    return _edited(text, edits)


def for_kramdown(text: str) -> str:
    """Jekyll's parser knows a formula only between $$, and takes a | in one for a table."""
    edits = list[Edit]()
    for token, (first, *_, last) in _placed(text):
        if token.type == "math_inline":
            formula = re.sub(r"(?<!\\)\|", r"\\vert ", text[first : last + 1])
            edits.append((first, last + 1, f"${formula}$"))
    return _edited(text, edits)


def opening(text: str) -> tuple[str, str, str]:
    """The title, the first paragraph's words, and the text without its title."""
    title, lines = "", text.split("\n")
    for block, inline in pairwise(_PARSER.parse(text)):
        if block.level or not block.map or inline.type != "inline":
            continue
        words = " ".join("".join(map(_words, inline.children or [])).split())
        if block.tag == "h1" and not title:
            title = words
            lines[block.map[0] : block.map[1]] = [""]
        elif block.tag == "p" and words:  # A badge has none.
            return title, words, "\n".join(lines)
    return title, "", "\n".join(lines)


def _words(token: Token) -> str:
    if token.type == "math_inline":
        return f"${token.content}$"
    if token.type.endswith("break"):
        return " "
    return token.content if token.type in ("text", "code_inline") else ""
