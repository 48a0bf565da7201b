"""Finding an atom's evidence in the text that it was taken from."""

from agentmem_cli.workspace import ledger

SHORTEST_QUOTE = 12  # Anything shorter, such as a code fence, stands in too many places to identify one.
QUOTE_START = 40  # characters that identify a quote whose copy may be cut short


def overlapping(parts: list[str], quote: str) -> list[int]:
    """The indexes of the parts of a text, such as its lines or sentences, that hold some of the quote."""
    squeezed = [_squeezed(part) for part in parts]
    spans = _places("".join(squeezed), quote)
    found, start = [], 0
    for number, part in enumerate(squeezed):
        end = start + len(part)
        is_inside_quote = len(parts[number].strip()) >= SHORTEST_QUOTE and part in _squeezed(quote)
        if part and (is_inside_quote or any(first < end and start < last for first, last in spans)):
            found.append(number)
        start = end
    return found


def quoted_sentences(text: str, quote: str) -> list[str]:
    sentences = ledger.sentences(text)
    return [sentences[number] for number in overlapping(sentences, quote)]


def _places(text: str, quote: str) -> list[tuple[int, int]]:
    """Where each sentence of the quote stands. A model may have left words out between them."""
    shortest = min(SHORTEST_QUOTE, len(quote.strip()))
    pieces = [quote, *(piece for sentence in ledger.sentences(quote) for piece in sentence.split("…"))]
    spans = []
    for piece in {_squeezed(piece) for piece in pieces if len(piece.strip()) >= shortest} - {""}:
        start = text.find(piece)
        while start >= 0:
            spans.append((start, start + len(piece)))
            start = text.find(piece, start + len(piece))
    return spans


def _squeezed(text: str) -> str:
    return "".join(text.casefold().split())
