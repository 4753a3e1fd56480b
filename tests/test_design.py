"""What `import-linter` cannot check of the design."""

import ast
from collections import Counter
from functools import cache
from pathlib import Path

import spanform
from spanform.emitters.by_shape import infer_emitter
from spanform.emitters.core.keys import Keys
from spanform.emitters.precedence import CONTENT, COUNTS, EMITTERS, KINDS, STANDARD

PACKAGE = Path(spanform.__file__).parent
GENERIC = ("otlp", "reading", "ledger", "policy", "view", "service", "pipeline.py", "outcomes.py", "summaries.py")
# OpenTelemetry's own namespaces, in which emitters also have keys, and ours.
SHARED = ("gen_ai.", "spanform.", "server.", "url.", "http.", "error.", "exception.", "user.", "session.", "service.")


@cache
def trees():
    return {path.relative_to(PACKAGE): ast.parse(path.read_text()) for path in PACKAGE.rglob("*.py")}


def strings_in(tree):
    """Docstrings may name an emitter as an example."""
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    constants = (node for node in ast.walk(tree) if isinstance(node, ast.Constant) and node not in docstrings)
    return [node.value for node in constants if isinstance(node.value, str)]


def vendor_names():
    """Every scope and dotted key that some emitter names."""
    names = set()
    for emitter in EMITTERS:
        names.update(emitter.scopes, emitter.keys, emitter.events, emitter.other_content, emitter.kind_keys)
        names.update(emitter.identifier_keys, emitter.name_keys, emitter.usage_keys, emitter.logging_scopes)
        names.update(key for place in emitter.places for key in place.input + place.output)
        names.update(key for sources in emitter.facts.values() for key in sources if isinstance(key, str))
    stems = {name.rstrip("*") for name in names}
    return {stem for stem in stems if set(stem) & set(".:-@") and not stem.startswith(SHARED)}


def test_no_emitters_scope_or_key_is_in_a_generic_package():
    names = tuple(vendor_names())
    assert {"openinference.span.kind", "mlflow.", "com.anthropic.sdk."} <= set(names)
    found = [
        (str(path), word)
        for path, tree in trees().items()
        if path.parts[0] in GENERIC
        for text in strings_in(tree)
        for word in text.split()
        if word.startswith(names)
    ]
    assert found == []


def test_the_order_of_every_emitters_rules_is_listed():
    assert {place for emitter in EMITTERS for place in emitter.places} <= set(CONTENT)
    assert Counter(rule for emitter in (*EMITTERS, infer_emitter(Keys([]), True)) for rule in emitter.kinds) == Counter(
        KINDS
    )
    assert Counter(emitter for emitter in EMITTERS if emitter.counts) == Counter(COUNTS)
    assert EMITTERS[0] is STANDARD


def test_no_two_classes_have_one_name():
    names = Counter(node.name for tree in trees().values() for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    assert [name for name, classes in names.items() if classes > 1] == []
