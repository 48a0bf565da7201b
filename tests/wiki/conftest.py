import pytest


class Documents:
    """A folder of documents, and the wiki that is made from it."""

    def __init__(self, folder, memory):
        self.folder, self.memory, self.wiki = folder, memory, memory.wiki

    def add(self, files, **options):
        for name, content in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return self.wiki.add(self.folder, **options)

    def text(self, name):
        return self.memory.show(f"wiki/{name}.md").text

    def names(self):
        return {page.name for page in self.memory.list(kinds="wiki")}

    def edit(self, name, old, new):
        file = self.memory.root / f"wiki/{name}.md"
        text = file.read_text(encoding="utf-8")
        assert old in text
        file.write_text(text.replace(old, new), encoding="utf-8")

    def files(self):
        return {file.name: file.read_bytes() for file in (self.memory.root / "wiki").glob("*.md")}


@pytest.fixture
def docs(memory, tmp_path):
    return Documents(tmp_path / "docs", memory)
