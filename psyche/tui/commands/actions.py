"""What both a slash command and the chat screen itself can do."""

from psyche.tui.commands.welcome import welcome_if_new
from psyche.tui.dialogs.setup.model_picker import ModelPicker
from psyche.tui.session.session import Session
from psyche.tui.terminal import clipboard


async def set_thinking(session: Session, thinking: bool) -> None:
    status_line = session.widgets.status_line
    session.thinking = status_line.thinking = thinking
    status_line.flash(f"Thinking is {'on' if thinking else 'off'}")
    await session.set_active_episode()


def choose_model(session: Session, wanted: str = "", *, keep: bool = True) -> None:
    async def closed() -> None:
        await session.set_active_episode()
        if (await session.client.status()).context_size:
            await welcome_if_new(session)

    picker = ModelPicker(session, wanted, keep=keep)
    session.widgets.app.push_screen(picker, lambda _: session.tasks.enqueue(closed))


def copy(session: Session, text: str) -> None:
    session.tasks.spawn(clipboard.copy(session.widgets.app, text))
    session.widgets.status_line.flash("Copied")
