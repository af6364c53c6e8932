"""All that can be asked of the poet, defined once."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from seq2seq_hf.poetry.forms import FormName
from seq2seq_hf.poetry.topics import MAX_TOPIC
from seq2seq_hf.sampling import MAX_SEED, MAX_TEMPERATURE, MIN_TEMPERATURE, new_seed

MAX_COUNT = 1000

Script = Literal["simplified", "traditional"]


class Request(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    form: FormName | None = Field(default=None, description="By default qijue, or the first form that the rest fits.")
    start: str = Field(default="", description="The opening: from one character to whole lines.")
    acrostic: str = Field(default="", description="The first characters of the lines, such as a name.")
    keep: dict[int, str] = Field(default={}, description="Lines to keep, by their number from 1.")
    topic: Annotated[str, Field(max_length=MAX_TOPIC)] = Field(default="", description="In Chinese or English.")
    keywords: str = Field(default="", description="Chinese words that the poem must contain, in place of the topic's.")
    topic_strength: float = Field(default=2, ge=0, le=5, description="1 is as the model learned it.")
    rhyme: str = Field(default="", description="A Pingshui group such as 一东, or a character of one.")
    script: Script | None = Field(default=None, description="By default that of the input, else simplified.")

    count: int = Field(default=1, ge=1, le=MAX_COUNT)
    temperature: float = Field(default=0.8, ge=MIN_TEMPERATURE, le=MAX_TEMPERATURE)
    top_k: int = Field(default=100, ge=0, description="0 for no limit.")
    top_p: float = Field(default=1.0, gt=0, le=1)
    repetition_penalty: float = Field(default=1.5, ge=1, le=10, description="1 leaves repeats to the model.")
    seed: int = Field(default_factory=new_seed, ge=0, le=MAX_SEED)
