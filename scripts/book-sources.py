"""A preprocessor for mdBook: each file outside docs/ that the manual links to becomes a page at the book's end."""

import base64
import json
import os
import re
import sys
from pathlib import Path
from typing import Any

LINK = re.compile(r"(!?\[[^\]]*\]\()(?!\w+:)([^)#\s]+)")


class Sources:
    def __init__(self, root: Path) -> None:
        self.root, self.docs = root, root / "docs"
        self.linked: list[Path] = []

    def page_of(self, file: Path) -> Path:
        if file.is_relative_to(self.docs):
            # The book has its contents in the margin, and calls its first page the index.
            return self.docs / "index.md" if file.parent == self.docs and file.stem in ("SUMMARY", "README") else file
        if file not in self.linked:
            self.linked.append(file)
        return self.docs / "sources" / (str(file.relative_to(self.root)).replace(".", "-") + ".md")

    def relinked(self, text: str, file: Path, page: Path) -> str:
        def relink(link: re.Match[str]) -> str:
            target = (file.parent / link[2]).resolve()
            if target.suffix == ".svg" and not target.is_relative_to(self.docs):
                return f"{link[1]}data:image/svg+xml;base64,{base64.b64encode(target.read_bytes()).decode()}"
            return link[1] + os.path.relpath(self.page_of(target), page.parent)

        return LINK.sub(relink, text)

    def chapter(self, file: Path) -> dict[str, Any]:
        name, page, text = str(file.relative_to(self.root)), self.page_of(file), file.read_text(encoding="utf-8")
        language = {".rs": "rust,noplayground", ".py": "python"}.get(file.suffix, "text")
        text = self.relinked(text, file, page) if file.suffix == ".md" else f"# {name}\n\n````{language}\n{text}````\n"
        path = str(page.relative_to(self.docs))
        return {"name": name, "content": text, "path": path, "source_path": path, "sub_items": [], "parent_names": []}


def main() -> None:
    context, book = json.load(sys.stdin)
    sources, items = Sources(Path(context["root"]).resolve()), book["items"]
    for chapter in (item["Chapter"] for item in items if "Chapter" in item):
        file = sources.docs / chapter["source_path"]
        chapter["content"] = sources.relinked(chapter["content"], file, file)
    items.append({"PartTitle": "Sources and results"})
    # A page that is added may link to more.
    items.extend({"Chapter": sources.chapter(file)} for file in sources.linked)
    json.dump(book, sys.stdout)


# mdBook first asks whether a renderer is supported, and all are.
if len(sys.argv) == 1:
    main()
