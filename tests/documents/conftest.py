import pytest

from psyche.types.messages import MemoryFilter


class Notes:
    """A folder of files, and what a mind has read from them."""

    def __init__(self, folder, rig):
        self.folder, self._rig = folder, rig
        folder.mkdir()

    def write(self, name, text):
        (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    async def follow(self, files=(), *, diary=False):
        for name, text in dict(files).items():
            self.write(name, text)
        await self._rig.follow(self.folder, diary=diary)

    async def passages(self):
        await self._rig.read_documents()
        return await self._rig.mind.memory.latest(MemoryFilter("document"))

    async def texts(self):
        return sorted(passage.text for passage in await self.passages())

    async def names(self):
        return sorted({passage.place.name for passage in await self.passages()})

    async def unreadable(self):
        (folder,) = await self._rig.mind.documents.folders()
        return {file.path.removeprefix(f"{self.folder}/"): file.reason for file in folder.unreadable}


@pytest.fixture
def notes(tmp_path, rig):
    return Notes(tmp_path / "notes", rig)
