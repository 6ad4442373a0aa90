"""The parts of a Slack export's objects that an import reads."""

from pydantic import BaseModel, Field

_TIME = r"^\d{1,10}(\.\d+)?$"


class Profile(BaseModel):
    real_name: str | None = None
    display_name: str | None = None
    name: str | None = None

    @property
    def called(self) -> str:
        return self.real_name or self.display_name or self.name or ""


class User(Profile):
    id: str
    is_bot: bool | None = None
    profile: Profile | None = None

    @property
    def called(self) -> str:
        return (self.profile and self.profile.called) or super().called or self.id


class Channel(BaseModel):
    id: str = Field(max_length=100)
    name: str = Field(max_length=150)
    is_private: bool | None = None
    is_im: bool | None = None
    is_mpim: bool | None = None

    @property
    def is_public(self) -> bool:
        return not (self.is_private or self.is_im or self.is_mpim)


class Attachment(BaseModel):
    pretext: str | None = None
    title: str | None = None
    text: str | None = None
    fallback: str | None = None

    @property
    def words(self) -> str:
        return "\n".join(filter(None, [self.pretext, self.title, self.text])) or self.fallback or ""


class File(BaseModel):
    name: str | None = None
    title: str | None = None


class Comment(BaseModel):
    user: str | None = None


class Post(BaseModel):
    ts: str = Field(pattern=_TIME, max_length=24, coerce_numbers_to_str=True)
    thread_ts: str | None = Field(None, max_length=24, coerce_numbers_to_str=True)
    subtype: str | None = None
    text: str | None = None
    user: str | None = None
    user_profile: Profile | None = None
    username: str | None = None
    bot_id: str | None = None
    bot_profile: Profile | None = None
    comment: Comment | None = None
    attachments: list[Attachment] | None = None
    files: list[File] | None = None
