"""Datadog LLM Observability. It reads the GenAI conventions, and takes what they lack from other attributes."""

from spanform import names
from spanform.jsontext import dumps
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
        messages = [{"role": "user", "parts": [{"type": "text", "content": text}]} for text in material.embedded_texts]
        changes.defaults[names.MESSAGES["input"]] = dumps(messages)
    if material.kind == "retriever":
        changes.written[openinference.KIND] = "RETRIEVER"
        changes.misread.append(names.OPERATION)  # `retrieval` outranks that kind, and is shown as a workflow
        openinference.write_sides(changes, material)
    return changes
