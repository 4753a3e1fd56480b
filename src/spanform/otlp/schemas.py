"""Thin schemas, which read OTLP's bytes in another shape. Protobuf keeps whatever a schema leaves out."""

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory


def message_classes(schema: dict[str, dict[str, str]], *names: str) -> list[Any]:
    """Each field of a message is `name: "number type"`, and `*` marks a repeated type. UTF-8 is not checked.

    A message whose name ends in `Entry` is that of a map.
    """
    proto = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="spanform_wire.proto", package="wire", syntax="proto2")
    for message_name, fields in schema.items():
        message = file.message_type.add(name=message_name)
        message.options.map_entry = message_name.endswith("Entry")
        for name, declaration in fields.items():
            number, kind = declaration.split()
            label = proto.LABEL_REPEATED if kind.startswith("*") else proto.LABEL_OPTIONAL
            field = message.field.add(name=name, number=int(number), label=label)
            if (kind := kind.lstrip("*")) in schema:
                field.type, field.type_name = proto.TYPE_MESSAGE, f".wire.{kind}"
            else:
                field.type = proto.Type.Value(f"TYPE_{kind.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return [message_factory.GetMessageClass(pool.FindMessageTypeByName(f"wire.{name}")) for name in names]
