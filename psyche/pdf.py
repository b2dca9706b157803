"""The text of a PDF."""

import logging
from pathlib import Path

from psyche.text import well_formed
from psyche.types.errors import UnreadableError

MAX_BYTES = 100_000_000
MAX_PAGES = 5000

_LEAST_CHARACTERS_A_PAGE = 5
"""A scan may have a page number or a stamp as text, and no more."""


def read_text(path: Path) -> str:
    """It has a form feed between each two pages."""
    # Imported here because it takes a tenth of a second, and most runs meet no PDF.
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # Its warnings can quote the file.
    if path.stat().st_size > MAX_BYTES:
        raise UnreadableError(f"It is over {MAX_BYTES // 10**6} MB. Split it.")
    with path.open("rb") as file:
        try:
            reader = pypdf.PdfReader(file)
            too_long = len(reader.pages) > MAX_PAGES
            texts = [] if too_long else [well_formed(page.extract_text()) for page in reader.pages]
        except pypdf.errors.FileNotDecryptedError:
            raise UnreadableError("It needs a password. Save a copy without one.") from None
        except Exception:  # pypdf meets a damaged file with errors of many built-in types, besides its own.
            raise UnreadableError("It is damaged, or is not a PDF. Save or download it again.") from None
    if too_long:
        raise UnreadableError(f"It has over {MAX_PAGES:,} pages. Split it.")
    if sum(len(text.strip()) for text in texts) <= _LEAST_CHARACTERS_A_PAGE * len(texts):
        raise UnreadableError("It is a scan, with no text in it. Run it through OCR first.")
    return "\f".join(text.replace("\0", "").replace("\f", "\n") + "\n" for text in texts)
