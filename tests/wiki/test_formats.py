import io
import sys
import zipfile

import pytest


def pdf(*lines):
    """One page, with each line in its size of type."""
    text = "".join(
        f"BT /F {size} Tf 72 {700 - 50 * row} Td ({words}) Tj ET\n" for row, (size, words) in enumerate(lines)
    )
    font = "<< /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >>"
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R /Resources {font} >>",
        f"<< /Length {len(text)} >>\nstream\n{text}endstream",
    ]
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R >>\n%%EOF\n".encode()


def word(*paragraphs):
    body = "".join(
        f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr><w:r><w:t>{words}</w:t></w:r></w:p>'
        for style, words in paragraphs
    )
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("word/document.xml", f'<w:document xmlns:w="{namespace}"><w:body>{body}</w:body></w:document>')
    return data.getvalue()


SENTENCE = "The café keeps event_ids for 90 days."
MARKDOWN = f"# Retention\n\n## Rules\n\n{SENTENCE}\n"
HTML = (
    f"<nav>Home</nav><main><h1>Retention</h1><h2>Rules<a href='#r'>¶</a></h2><p>{SENTENCE}<script>x()</script></main>"
)
FORMS = {
    "a.md": MARKDOWN,
    "crlf.MD": ("\ufeff" + MARKDOWN.replace("\n", "\r\n")),
    "pasted.md": MARKDOWN.replace(" ", "\xa0"),
    "wide.md": MARKDOWN.encode("utf-16"),
    "fields.md": f"---\ntitle: Retention\nvisibility: team\n---\n{SENTENCE}",
    "retention.txt": f"Retention\n=========\n\nRules\n-----\n\n{SENTENCE}\n",
    "a.rst": f"=========\nRetention\n=========\n\nRules\n=====\n\n{SENTENCE}\n",
    "a.html": HTML,
    "latin.htm": f'<meta charset="iso-8859-1">{HTML}'.encode("latin-1"),
    "a.docx": word(("Heading1", "Retention"), ("Heading2", "Rules"), ("Normal", SENTENCE)),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_format_gives_the_same_page(docs, name):
    docs.add({name: FORMS[name]})
    assert docs.text("retention") == (MARKDOWN.replace("## Rules\n\n", "") if name == "fields.md" else MARKDOWN)
    assert docs.memory.show("retention").visibility == "private"


@pytest.mark.parametrize(
    ("declared", "saved_as", "text"),
    [
        ("iso-8859-1", "cp1252", "The “café” costs 5 €."),
        ("iso-8859-1", "utf-8", "The “café” costs 5 €."),
        ("shift_jis", "shift_jis", "返金には三日かかります。"),
        ("koi8-r", "koi8-r", "Возврат занимает три дня."),
        ("utf-8", "utf-16", "Возврат занимает три дня."),
    ],
)
def test_a_web_page_is_read_in_the_encoding_that_it_has(docs, declared, saved_as, text):
    docs.add({"a.html": f'<meta charset="{declared}">\r\n<h1>Refunds</h1>\r\n<p>{text}</p>'.encode(saved_as)})
    assert text in docs.text("refunds")


def test_larger_type_in_a_pdf_is_a_heading(docs):
    docs.add({"a.pdf": pdf((24, "Retention"), (16, "Rules"), (11, "Event ids are kept for 90 days."))})
    assert docs.text("retention") == "# Retention\n\n## Rules\n\nEvent ids are kept for 90 days.\n"


def test_html_keeps_code_tables_and_links_between_pages(docs):
    table = "<table><tr><th>Key</th></tr><tr><td>a</td></tr></table>"
    code = '<pre><code class="language-sh">ls *\n```</code></pre>'
    docs.add(
        {"a.html": f'<title>Start</title><a href="sub/b.html#x">on</a>{table}{code}', "sub/b.html": "<h1>Next</h1>Hi"}
    )
    assert docs.text("start") == "# Start\n\n[[next|on]]\n\n| Key |\n| --- |\n| a |\n\n````sh\nls *\n```\n````\n"


def test_sphinx_markup_reads_as_prose_and_pulls_in_no_file(docs, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("classified")
    guide = f"""Guide
=====

Set :setting:`DEBUG`; see :ref:`key-rotation` and :doc:`the keys </keys>`.

.. note:: Take care [1]_.

.. [1] A footnote.

.. setting:: DEBUG

``DEBUG``
---------

.. code-block:: python
   :caption: app.py

   sign(value)

.. include:: {secret}

.. csv-table::
   :file: {secret}
"""
    docs.add({"guide.txt": guide, "keys.rst": "Keys\n====\n\n.. _key-rotation:\n\nRotating\n--------\n\nYearly.\n"})
    text = docs.text("guide")
    assert "Set `DEBUG`; see [[keys|Rotating]] and [[keys|the keys]]." in text
    assert "> **Note**\n>\n> Take care [1]." in text and "```python\nsign(value)\n```" in text
    assert "classified" not in text and "*setting*" not in text
    assert docs.wiki.lint() == []


def test_unreadable_documents_are_skipped_with_a_reason_and_the_rest_go_in(docs, cli):
    docs.add({"good.md": "# Good\n\nText.", ".gitignore": "drafts/", "drafts/x.md": "# Draft"})
    (docs.folder / "loop").symlink_to(".")
    bad = {"cut.pdf": pdf((11, "x"))[:60], "scan.pdf": pdf(), "fake.docx": "text", "empty.md": "", "old.doc": "x"}
    report = docs.add(bad | {"huge.txt": "a\n" * 5_000_000, "good.md": bytes(range(256))})
    assert {reason: [name.removeprefix("docs/") for name in names] for reason, names in report.skipped.items()} == {
        "damaged, or locked with a password": ["cut.pdf", "fake.docx"],
        "no text (a scan needs OCR first)": ["scan.pdf"],
        "no text": ["empty.md"],
        "binary": ["good.md"],
        "larger than 8 MiB": ["huge.txt"],
        "symbolic link": ["loop"],
        "not markdown, text, reStructuredText, HTML, PDF or .docx": ["old.doc"],
    }
    assert docs.names() == {"index", "good"}
    result = cli("wiki", "add", docs.folder / "cut.pdf")
    assert result.code == 1 and "skipped 1 file, damaged" in result.err
    assert "does not exist" in cli("wiki", "add", "nowhere").err


def test_a_missing_converter_is_named(docs, monkeypatch):
    monkeypatch.setitem(sys.modules, "mammoth", None)
    assert list(docs.add({"a.docx": FORMS["a.docx"]}).skipped) == ["needs the `documents` extra"]


def test_a_secret_reaches_no_page_and_no_cache(docs):
    token = "ghp_" + "a1B2" * 9
    docs.add({"a.md": f"# Access\n\nUse {token} to log in."})
    files = [
        file for top in (docs.memory.root, docs.memory.workspace.cache) for file in top.rglob("*") if file.is_file()
    ]
    assert "to log in" in docs.text("access")
    assert not any(token.encode() in file.read_bytes() for file in files)


def test_long_text_without_headings_is_cut_into_parts(docs):
    docs.add({"log.txt": "\n\n".join(f"Paragraph {number} of a very long text." for number in range(3000))})
    pages = [page for page in docs.memory.list(kinds="wiki") if page.type == "section"]
    assert len(pages) > 5 and any("Paragraph 2999 " in page.text for page in pages)
