"""A stage that reads another part of an earlier stage's reply."""

from pydantic import ConfigDict, Field

from monitor.retrievers.reading import Reading


class DerivedSettings(Reading):
    """Paths that are not set here are those of the stage that it comes from."""

    model_config = ConfigDict(validate_by_name=True)

    source: str = Field(alias="from")
    """The earlier stage whose reply also holds this ranking."""

    def over(self, source: Reading) -> Reading:
        own = {name: getattr(self, name) for name in self.model_fields_set - {"source"}}
        if "id" in own and source.document and source.document.field:
            # An inherited field would be read in place of the id that was asked for.
            own.setdefault("document", None)
        return source.model_copy(update=own)
