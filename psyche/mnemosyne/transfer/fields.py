"""The validated types of the fields in an imported line."""

from datetime import UTC, date, datetime
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from psyche.json_values import load_json
from psyche.text import well_formed


def _in_range(moment: datetime) -> datetime:
    if not 1900 <= moment.year <= 2200:
        raise ValueError("the year must be from 1900 to 2200")
    return moment


def _in_utc(moment: datetime) -> datetime:
    return _in_range(moment).astimezone(UTC)  # A time with no zone is local.


def _with_its_offset(text: str) -> str:
    moment = datetime.fromisoformat(text)
    _in_range(moment)
    return (moment if moment.tzinfo else moment.astimezone()).isoformat(timespec="seconds")


def _json_object(text: str) -> str:
    if not isinstance(load_json(text), dict):
        raise ValueError("it must be a JSON object")
    return text


def _json_texts(text: str) -> str:
    if not (isinstance(ids := load_json(text), list) and all(isinstance(id_, str) for id_ in ids)):
        raise ValueError("it must be a JSON list of strings")
    return text


Text = Annotated[str, BeforeValidator(lambda value: well_formed(value) if isinstance(value, str) else value)]
Time = Annotated[datetime, AfterValidator(_in_utc)]
StatedTime = Annotated[datetime, AfterValidator(_in_range)]
LocalTime = Annotated[str, AfterValidator(_with_its_offset)]
Day = Annotated[str, AfterValidator(lambda text: date.fromisoformat(text).isoformat())]
Share = Annotated[float, Field(ge=0, le=1)]
Signed = Annotated[float, Field(ge=-1, le=1)]
Count = Annotated[int, Field(ge=0, lt=2**53)]
JsonObject = Annotated[Text, AfterValidator(_json_object)]
JsonTexts = Annotated[Text, AfterValidator(_json_texts)]
