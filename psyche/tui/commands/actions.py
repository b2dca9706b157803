"""What both a slash command and the chat screen itself can do."""

from psyche.tui.dialogs.model_picker import ModelPicker
from psyche.tui.session.session import Session
from psyche.tui.terminal import clipboard


async def set_thinking(session: Session, thinking: bool) -> None:
    status_line = session.widgets.status_line
    session.thinking = status_line.thinking = thinking
    status_line.flash(f"Thinking is {'on' if thinking else 'off'}")
    await session.set_active_episode()


def choose_model(session: Session, wanted: str = "", *, keep: bool = True) -> None:
    picker = ModelPicker(session.client, session.widgets.message_box.insert, wanted, keep=keep)
    session.widgets.app.push_screen(picker, lambda _: session.tasks.enqueue(session.set_active_episode))


def copy(session: Session, text: str) -> None:
    session.tasks.spawn(clipboard.copy(session.widgets.app, text))
    session.widgets.status_line.flash("Copied")
