"""Reads a pydantic model one level deep, where that gives what `model_dump` would.

`model_dump` converts every row of a model's lists in one call, which holds the GIL. So it is used
only for a model that has a say in how it is dumped, such as by a serializer or an alias.
"""

import functools
from typing import Any

from pydantic import BaseModel, RootModel

CLASSES_KEPT = 256  # what is known of a class lasts until so many others have been seen


def fields_of(model: BaseModel) -> Any:
    """Gives a model's fields, with the models inside them left as they are if that is safe."""
    cls = type(model)
    declared = _declared_classes(cls)
    # An instance of a subclass is dumped with the declared class's fields alone.
    if declared is None or any(other.__subclasses__() for other in declared):
        return model.model_dump(warnings=False)  # JSON mode would consume its generators
    if isinstance(model, RootModel):
        return model.root
    values = vars(model)
    fields = {name: values[name] for name in _names(cls) if name in values}
    fields.update(model.model_extra or {})
    return fields | {name: getattr(model, name) for name in cls.model_computed_fields}


@functools.lru_cache(CLASSES_KEPT)
def _names(cls: type[BaseModel]) -> list[str]:
    return [name for name, field in cls.model_fields.items() if not field.exclude]


@functools.lru_cache(CLASSES_KEPT)
def _declared_classes(cls: type[BaseModel]) -> list[type] | None:
    """Lists the models and dataclasses in its fields; None if it has a say in how it is dumped."""
    if cls.model_dump is not BaseModel.model_dump or cls.model_config.get("serialize_by_alias"):
        return None
    classes: list[type] = []
    pending: list[Any] = [cls.__pydantic_core_schema__]
    for schema in pending:  # which grows as the schema is walked
        if isinstance(schema, list | tuple):
            pending += schema
        elif isinstance(schema, dict):
            kind = schema.get("type")
            hides = schema.get("serialization_exclude") and kind != "model-field"
            if hides or "serialization" in schema or "serialization_exclude_if" in schema:
                return None
            if kind in ("model", "dataclass", "definition-ref"):
                inner = schema.get("cls", cls)  # a reference may be to the model itself
                if inner is not cls or kind == "definition-ref":
                    classes.append(inner)
                if kind == "model" and inner is not cls:
                    continue  # it is judged when it is read
            pending += [part for key, part in schema.items() if key not in ("default", "metadata")]
    return classes
