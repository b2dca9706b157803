"""What the turn engine needs of a transcript."""

from abc import ABC, abstractmethod

from psyche.core.budget import Budget
from psyche.core.context import WorkingContext
from psyche.core.conversation import Conversation
from psyche.core.reply import ReplyRecorder
from psyche.elpis.backend import Prompt
from psyche.types.errors import PsycheError
from psyche.types.messages import Clock, Message


class Transcript(ABC):
    """The defaults suit a transcript that stores nothing, and whose messages can only be dropped."""

    conversation: Conversation
    message: Message
    """The user's message that is being answered, as it is stored."""
    needs_note: bool = False
    """Whether to feel and recall for the message. Once a tool has answered, the note stays as it was."""
    remembers: bool = False
    """Whether the note, the mood and the context are saved."""
    is_retry: bool = False
    """Whether the message was answered before. Its mood line then stays, though the mood may have moved."""
    is_draft: bool = False
    plain: bool = False
    """Whether the reply is to be untouched by Psyche's mood."""

    @abstractmethod
    async def load(self) -> WorkingContext:
        """The context, up to the message and any replies whose tools have answered."""

    @abstractmethod
    def visible_ids(self, context: WorkingContext) -> set[str]:
        """The ids of the memories that must not be recalled, because the conversation has them already."""

    @abstractmethod
    def too_long(self, size: int, budget: Budget) -> PsycheError:
        """The error for a prompt that cannot be made to fit."""

    async def text_to_abridge(self) -> Message | None:
        """This message if it is too long for the window, or an earlier one whose long text it needs whole."""
        return None

    async def budget(self) -> Budget:
        return await self.conversation.budget()

    async def prompt(self, context: WorkingContext) -> Prompt:
        return await self.conversation.prompt(context, answering=True)

    async def without_messages_before(self, position: int, context: WorkingContext) -> WorkingContext:
        return context.starting_at(position)

    def lighter(self, context: WorkingContext) -> WorkingContext | None:
        """A smaller context, for when only one exchange is left. None if nothing more can go."""
        return None

    def cut_a_result(self, context: WorkingContext) -> bool:
        """Whether the model will see only part of what a tool has just returned."""
        return False

    def save(self, context: WorkingContext) -> None:
        self.conversation.save(context)

    def recording_reply(self, clock: Clock) -> ReplyRecorder:
        return ReplyRecorder()
