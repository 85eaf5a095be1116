"""The labelled examples, and the made-up prompts that they are shuffled into."""

import ast
import re
import sysconfig
from collections.abc import Iterator
from importlib.metadata import distributions
from pathlib import Path
from random import Random

_SHORT = 200  # characters
_INTERRUPTED = 0.6
_GAP = re.compile(r"(?<=[a-z]{2}\.)(?: |\n+)(?=[A-Z#-])")
_DOCUMENTED = ast.Module | ast.ClassDef | ast.FunctionDef
_WRAPPING = re.compile(r"(?<=\S)\n(?=\w)")
_PLAIN_WORD = re.compile(r"\b[a-z]+\b")
_MARK = re.compile("[⟦⟧]")


def read_examples(folder: Path) -> list[str]:
    """One a line: ⟦ ⟧ marks a live value and ¶ a line break. All are model-labelled."""
    lines = (
        line
        for path in sorted(folder.glob("*.txt"))
        for line in path.read_text(encoding="utf-8").splitlines()
    )
    return [line.replace("¶", "\n") for line in dict.fromkeys(lines) if line.strip()]


def documentation() -> list[str]:
    """Constant text written by people: installed packages' READMEs, and Python's docstrings."""
    texts = [str(package.metadata.json.get("description", "")) for package in distributions()]
    for module in Path(sysconfig.get_path("stdlib")).glob("*.py"):
        nodes = ast.walk(ast.parse(module.read_bytes()))
        docstrings = (ast.get_docstring(node) for node in nodes if isinstance(node, _DOCUMENTED))
        texts += [_WRAPPING.sub(" ", docstring) for docstring in docstrings if docstring]
    paragraphs = {paragraph.strip() for text in texts for paragraph in text.split("\n\n")[:80]}
    return sorted(text for text in paragraphs if 40 < len(text) < 600 and "://" not in text)


def gibberish(examples: list[str], random: Random) -> str:
    """Words in no order, so that what the network cannot make sense of is not taken as live."""
    words = _PLAIN_WORD.findall(random.choice(examples)) or ["word"]
    sentences = (" ".join(random.choices(words, k=random.randint(4, 24))) for _ in range(2))
    return " ".join(f"{sentence.capitalize()}." for sentence in sentences)


def shuffled_together(examples: list[str], random: Random, characters: int) -> Iterator[str]:
    """Every example once, with new neighbours, so that only its own words can tell its label."""
    short = [example for example in examples if len(example) < _SHORT]
    text = ""
    for example in random.sample(examples, len(examples)):
        if len(example) >= _SHORT and random.random() < _INTERRUPTED:
            example = _interrupted(example, random.choice(short), random)
        text += example + _joint(example, random)
        if len(text) > characters:
            yield text
            text = ""


def _interrupted(prompt: str, guest: str, random: Random) -> str:
    gaps = [gap.end() for gap in _GAP.finditer(prompt) if not _is_in_a_value(prompt[: gap.end()])]
    gap = random.choice([0, *gaps])
    return prompt[:gap] + guest + _joint(guest, random) + prompt[gap:]


def _is_in_a_value(opening: str) -> bool:
    return opening.count("⟦") > opening.count("⟧")


def _joint(example: str, random: Random) -> str:
    is_a_sentence = "\n" not in example and example.endswith(".")
    return random.choice(("\n", "\n\n", "\n\n", *(" ", " ", "\n- ") * is_a_sentence))


def unmarked(marked: str) -> tuple[str, list[bool]]:
    """The text, and whether each of its characters is live."""
    pieces = _MARK.split(marked)
    return "".join(pieces), [index % 2 == 1 for index, piece in enumerate(pieces) for _ in piece]
