"""The settings of a model that grades results."""

from datetime import timedelta
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from monitor.net.settings import HttpSettings, Url
from monitor.settings import Duration, Ratio


def _per_day(value: object) -> int:
    count, _, period = str(value).replace(" ", "").partition("/")
    if not (count.isdecimal() and int(count) > 1 and period in ("", "d", "day")):
        raise ValueError("write the most calls in a day, such as 200/d; the least is 2")
    return int(count)


def _none_for_word(value: object) -> object:
    return None if str(value).lower() in ("none", "null") else value


class ModelSettings(HttpSettings):
    url: Url = Field(repr=False)
    """The base of an OpenAI-compatible endpoint, such as https://api.openai.com/v1."""
    model: str = Field(min_length=1)
    """The model to ask."""
    temperature: Annotated[
        Annotated[float, Field(ge=0, le=2)] | None,
        BeforeValidator(_none_for_word, json_schema_input_type=float | Literal["none"] | None),
    ] = 0.0
    """`none` leaves it out of the request."""
    timeout: Duration = timedelta(minutes=2)
    """For one attempt, from connecting to the last byte. Default: 2m."""


class JudgeSettings(ModelSettings):
    max_calls: Annotated[int, BeforeValidator(_per_day, json_schema_input_type=int | str)] = 200
    """The most requests in a day (UTC), such as 200/d. Checks and retries count."""
    min_agreement: Ratio = 0.7
    """A model that agrees with people less often than this is not used."""
