"""Where images came from, as a shareable file may say it: a folder's name, never its place."""

import re
from typing import Any, Literal

from les_core.base.storage import Value


class Origin(Value):
    kind: Literal["built in", "folder", "file", "images", "uploads"]
    name: str = ""
    whole: bool = False  # all of its images were used, its test images among them

    def __str__(self) -> str:
        words = {"built in": self.name, "images": "own images", "uploads": "your uploads"}
        return "all of " * self.whole + words.get(self.kind, f"{self.kind} {self.name}")

    @property
    def data_name(self) -> str | None:
        """What --data calls it, if that is the same on every machine."""
        return self.name if self.kind == "built in" else None


def origin_from_version_1(text: str) -> dict[str, Any]:
    if found := re.fullmatch("(all of )?folder (.*)", text, re.DOTALL):
        return {"kind": "folder", "name": found[2], "whole": bool(found[1])}
    kinds = {"own images": "images", "your uploads": "uploads"}
    return {"kind": kinds[text]} if text in kinds else {"kind": "built in", "name": text}
