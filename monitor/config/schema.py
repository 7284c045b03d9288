"""The config's JSON Schema, as editors need it: for YAML read with its usual types."""

import ast
import inspect
from functools import cache
from itertools import pairwise
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from monitor.config.sections import ConfigFile, StageSection
from monitor.retrievers.kinds import RETRIEVERS
from monitor.retrievers.reading import DerivedSettings

_REFERENCE = {"type": "string", "pattern": r"\$\{"}


@cache
def _attribute_docstrings(cls: type) -> dict[str, str]:
    """Pydantic can read these too, but does so on import, which slows every command."""
    (definition,) = ast.parse(inspect.getsource(cls)).body
    found = {}
    for statement, following in pairwise(getattr(definition, "body", ())):
        match statement, following:
            case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                found[name] = inspect.cleandoc(text)
    return found


class _ForEditors(GenerateJsonSchema):
    """Adapts pydantic's schema to editors, and describes each key by its attribute docstring."""

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        result, model = super().model_schema(schema), schema["cls"]
        for name, field in model.model_fields.items():
            owner = next(cls for cls in model.__mro__ if name in inspect.get_annotations(cls))
            if description := _attribute_docstrings(owner).get(name):
                result["properties"][field.alias or name]["description"] = description
        return result

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        """Text stays as typed for us, but an editor takes `404` and `true` for other types."""
        return {**super().str_schema(schema), "type": ["string", "number", "boolean"]}

    def int_schema(self, schema: core_schema.IntSchema) -> JsonSchemaValue:
        return {"anyOf": [super().int_schema(schema), _REFERENCE]}

    def float_schema(self, schema: core_schema.FloatSchema) -> JsonSchemaValue:
        return {"anyOf": [super().float_schema(schema), _REFERENCE]}

    def bool_schema(self, schema: core_schema.BoolSchema) -> JsonSchemaValue:
        return {"anyOf": [super().bool_schema(schema), _REFERENCE]}

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        """Nobody means to write null, so editors need not offer it."""
        return self.generate_inner(schema["schema"])

    def tagged_union_schema(self, schema: core_schema.TaggedUnionSchema) -> JsonSchemaValue:
        return {"oneOf": super().tagged_union_schema(schema)["oneOf"], "required": ["type"]}

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        """Editors insert defaults, so only those that can be typed as they are stay."""
        result = super().default_schema(schema)
        if not isinstance(schema.get("default"), str | int | float):
            result.pop("default", None)
        return result

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def section_schema(model: type[BaseModel]) -> JsonSchemaValue:
    """The schema of one section."""
    return model.model_json_schema(schema_generator=_ForEditors)


def config_schema() -> JsonSchemaValue:
    """The schema of a whole config."""
    schema = section_schema(ConfigFile)
    depth = section_schema(StageSection)["properties"]
    for name in (DerivedSettings.__name__, *(kind.__name__ for kind in RETRIEVERS.values())):
        schema["$defs"][name]["properties"] |= depth
    return {
        "$schema": GenerateJsonSchema.schema_dialect,
        **schema,
        "title": "retrieval-monitor config",
        "patternProperties": {"^x-": {"description": "Ignored; a place for YAML anchors."}},
    }
