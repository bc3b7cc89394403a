"""Turn tree-sitter's tree of a shell line into ours."""

import re

import tree_sitter
import tree_sitter_bash

from provalume.text.patterns import lazy
from provalume.text.shell.mask import Masker
from provalume.text.shell.model import UnreadableError
from provalume.text.shell.nodes import Node, Redirect

DEEPEST = 16
MOST_TOKENS = 6000

_JOINED = {"list", "pipeline", "redirected_statement", "negated_command"}
_REDIRECTS = {"file_redirect", "herestring_redirect"}
_SIMPLE = {"command", "declaration_command", "unset_command", "variable_assignments"}
_BLOCKS = {"program", "compound_statement", "do_group"}
_BRANCHES = {
    *("if_statement", "elif_clause", "else_clause", "case_statement", "case_item"),
    *("while_statement", "c_style_for_statement", "function_definition"),
}
_STATEMENTS = {
    *(_JOINED | _SIMPLE | _BLOCKS | _BRANCHES),
    *("variable_assignment", "test_command", "subshell", "for_statement"),
}
_RESERVED = {"!", "{", "}", "[", "[[", "if", "then", "fi", "for", "while", "do", "done", "case"}
_REDIRECT = lazy(r"(\d*(?:&>>?|<<<|[<>]&-?|>[>|]?|<))\s*(.*)", re.S)
_TOKEN = lazy(rb"[\w.]+|\S")


_LANGUAGE = tree_sitter.Language(tree_sitter_bash.language())


def by_grammar(text: str) -> Node:
    """Parse shell text, or raise `UnreadableError`."""
    masker = Masker(text.encode())
    masked = bytes(masker.masked)
    # Error recovery is worse than linear, and the grammar's scanner keeps heredocs in a fixed
    # buffer, so neither a huge line nor a stray heredoc may reach it.
    if len(_TOKEN.findall(masked)) > MOST_TOKENS or masked.count(b"<<") > 100:
        raise UnreadableError
    # A parser holds state, so sharing one would not be safe between threads.
    tree = tree_sitter.Parser(_LANGUAGE).parse(masked + b"\n")
    if tree.root_node.has_error:
        raise UnreadableError
    return _Reader(masker).statement(tree.root_node, 0)


class _Reader:
    def __init__(self, masker: Masker) -> None:
        self.source = masker.source
        self.masked = masker.masked
        self.heredocs = masker.heredocs

    def statement(self, node: tree_sitter.Node, depth: int) -> Node:
        if depth > DEEPEST:
            raise UnreadableError
        if node.type in _JOINED:
            return self._chain(node, depth)
        if node.type == "test_command" or self.masked.startswith(b"((", node.start_byte):
            return self._test(node) if node.type != "program" else self._block(node, depth)
        if node.type == "variable_assignment":
            return Node("command", words=(self._text(node.start_byte, node.end_byte),))
        if node.type in _SIMPLE:
            return self._command(node, depth)
        return self._block(node, depth)

    def _text(self, start: int, end: int) -> str:
        return self.source[start:end].decode(errors="replace")

    def _test(self, node: tree_sitter.Node) -> Node:
        spans = re.compile(rb"\S+").finditer(self.masked, node.start_byte, node.end_byte)
        return Node("command", words=tuple(self._text(*match.span()) for match in spans))

    def _block(self, node: tree_sitter.Node, depth: int) -> Node:
        body: list[Node] = []
        for child in node.children:
            if child.type in _STATEMENTS:
                body.append(self.statement(child, depth + 1))
            elif child.type == "&" and body:
                body[-1] = Node("background", (body[-1],))
        if node.type == "for_statement":
            header = [child for child in node.named_children if child.type not in _STATEMENTS]
            return Node("for", tuple(body), tuple(self._words(header)))
        if node.type == "subshell":
            return Node("subshell", (Node("sequence", tuple(body)),))
        return Node("sequence" if node.type in _BLOCKS else "maybe", tuple(body))

    def _words(self, nodes: list[tree_sitter.Node]) -> list[str]:
        spans: list[tuple[int, int]] = []
        for node in nodes:
            start = node.start_byte
            # A word after a line break means that the grammar ran two commands together.
            if spans and b"\n" in self.masked[spans[-1][1] : start + 1]:
                raise UnreadableError
            if spans and spans[-1][1] == start:
                start = spans.pop()[0]
            spans.append((start, node.end_byte))
        return [self._text(*span) for span in spans]

    def _command(self, node: tree_sitter.Node, depth: int) -> Node:
        children = node.children
        if children[-1].type == "subshell":
            if self._words(children[:-1]) != ["time"]:
                raise UnreadableError
            return self.statement(children[-1], depth + 1)
        words = self._words([child for child in children if child.type not in _REDIRECTS])
        # After a redirection these are ordinary words, but not once the redirection is dropped.
        if words and words[0] in _RESERVED:
            raise UnreadableError
        command = Node("command", words=tuple(words))
        for child in children:
            if child.type in _REDIRECTS:
                command = self._redirected(command, child)
        return command

    def _redirected(self, command: Node, node: tree_sitter.Node) -> Node:
        # The grammar takes arguments that follow a redirection for more of its targets.
        first, *rest = self._words(node.children)
        match = _REDIRECT.fullmatch(first)
        operators = [child.start_byte for child in node.children if child.type == "<"]
        if operators and operators[0] in self.heredocs:
            redirect = Redirect("<<", "", self.heredocs[operators[0]])
        elif not match:
            raise UnreadableError
        elif match[2] or not rest or match[1].endswith("-"):
            redirect = Redirect(match[1], match[2])
        else:
            redirect = Redirect(match[1], rest.pop(0))
        if rest and command.kind != "command":
            raise UnreadableError
        return command._replace(
            words=(*command.words, *rest), redirects=(*command.redirects, redirect)
        )

    def _chain(self, node: tree_sitter.Node, depth: int) -> Node:
        """Regroup from the tokens, since the grammar reads `a && b 2>&1 | c` as `(a && b) | c`."""
        pipelines: list[list[Node]] = [[]]
        operators: list[str] = []
        negated: set[int] = set()
        for item in _flatten(node):
            stages = pipelines[-1]
            if item.type in ("&&", "||"):
                operators.append(item.type)
                pipelines.append([])
            elif item.type == "!":
                negated.add(len(operators))
            elif item.type in _REDIRECTS:
                stages.append(self._redirected(stages.pop() if stages else Node("command"), item))
            elif item.type in _STATEMENTS:
                stages.append(self.statement(item, depth + 1))
            elif item.type == "|&" and stages:
                joined = (*stages[-1].redirects, Redirect("2>&", "1"))
                stages[-1] = stages[-1]._replace(redirects=joined)
            elif item.type != "|":
                raise UnreadableError
        links = [
            stages[0] if len(stages) == 1 else Node("pipeline", tuple(stages))
            for stages in pipelines
        ]
        for index in negated:
            links[index] = Node("negation", (links[index],))
        return Node("chain", tuple(links), tuple(operators)) if operators else links[0]


def _flatten(node: tree_sitter.Node) -> list[tree_sitter.Node]:
    items, stack = [], [node]
    while stack:
        item = stack.pop()
        if item.type in _JOINED:
            stack.extend(reversed(item.children))
        else:
            items.append(item)
    return items
