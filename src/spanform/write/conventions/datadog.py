"""Datadog LLM Observability. It reads the GenAI conventions, and takes what they lack from other attributes."""

from spanform import names
from spanform.jsontext import JsonObject, dumps
from spanform.write.conventions import openinference
from spanform.write.conventions.material import Changes, Material


def write_datadog(material: Material) -> Changes:
    changes = Changes()
    if material.usage:
        changes.written |= openinference.token_details(material.usage)
    elif material.verdict != "counted":
        changes.misread += [key for key in material.count_keys if not key.startswith(names.USAGE)]
    if material.cost is not None:
        changes.written["gen_ai.cost.estimated_total"] = material.cost
    if material.embedded_texts:
        changes.defaults[names.MESSAGES["input"]] = dumps(
            [_standard("user", [text]) for text in material.embedded_texts]
        )
    if material.kind == "retriever":
        changes.written[openinference.KIND] = "RETRIEVER"
        changes.misread.append(names.OPERATION)  # `retrieval` outranks that kind, and is shown as a workflow
        openinference.write_sides(changes, material)
    else:
        write_sides(changes, material)
    return changes


def write_sides(changes: Changes, material: Material) -> None:
    """Only those from the spans below. It reads a span's own from the standard attributes."""
    for side, shown in material.sides.items():
        if shown.key == names.FROM_BELOW:
            role, content = shown.value[0]["role"], shown.value[0]["content"]
            message = _standard(role, [content] if isinstance(content, str) else [item["text"] for item in content])
            finish = {"finish_reason": "unknown"} if side == "output" else {}
            changes.written[names.MESSAGES[side]] = dumps([message | finish])
            changes.sides[side] = shown.key


def _standard(role: str, texts: list[str]) -> JsonObject:
    return {"role": role, "parts": [{"type": "text", "content": text} for text in texts]}
