"""A model's checks for data that needs no tidying, run without a call back into Python.

The validator is derived from the model's own schema, so no check is stated twice. Each step that only
tidies is dropped, and what followed it is made strict: whatever it would have changed or refused is refused.
"""

import functools
from typing import Any

from pydantic_core import SchemaValidator, ValidationError, core_schema

from .checks import Model, no_bool, word

_PARTS = ("schema", "items_schema", "definitions")  # The keys under which a schema holds others.


def _only_tidies(function: Any, kind: str) -> bool:
    """Whether this function leaves alone all that a strict schema of this kind accepts."""
    return (
        (function is no_bool and kind == "int")
        or (function is word and kind in ("bool", "literal"))
        or (
            getattr(function, "__func__", None) is vars(Model)["_known_keys"].__func__
            and kind == "model-fields"
        )
    )


def _strict(schema: Any) -> Any:
    if isinstance(schema, list):
        return [_strict(each) for each in schema]
    schema = schema | {key: _strict(schema[key]) for key in _PARTS if key in schema}
    match schema["type"]:
        case "function-before" if _only_tidies(schema["function"]["function"], schema["schema"]["type"]):
            return schema["schema"]
        case "model":
            # pydantic would reuse the validator of a class that has one.
            return schema | {"cls": type(schema["cls"].__name__, (schema["cls"],), {})}
        case "model-fields":
            fields = {name: _strict(field) for name, field in schema["fields"].items()}
            return schema | {"fields": fields, "extra_behavior": "forbid", "strict": True}
        case "tuple":
            # JSON has lists. An iterator must stay unspent for the reader that comes next.
            return core_schema.chain_schema([core_schema.is_instance_schema((list, tuple)), schema])
        case "int" | "bool" | "list":
            return schema | {"strict": True}
    return schema


@functools.cache
def _validator(model: type[Model]) -> SchemaValidator:
    model.model_rebuild()
    return SchemaValidator(_strict(model.__pydantic_core_schema__))


def as_written[M: Model](model: type[M], data: Any) -> M | None:
    """What `checked` would give, if `data` is valid and spelled as we write it. Otherwise ask `checked`."""
    try:
        return _validator(model).validate_python(data)
    except ValidationError:
        return None
