"""A seeded system prompt of any size: headings, paragraphs and lists, with no live value."""

import re
from random import Random

from cachemeter.common.files import DATA_DIR

TIME_LINE = "Current time: 2027-03-05 09:00:12\n"
_TOPICS = ("refunds", "delivery", "tone", "escalation", "warranties", "privacy", "billing")


def system_prompt(size_bytes: int, seed: int = 0) -> str:
    """No sentence repeats, so nothing can be counted once and reused."""
    random = Random(seed)
    words = re.findall(r"\b[a-z]+\b", (DATA_DIR / "prompts/support.txt").read_text("utf-8"))

    def phrase(shortest: int, longest: int) -> str:
        return " ".join(random.choices(words, k=random.randint(shortest, longest))).capitalize()

    sections, size = [], 0
    while size < size_bytes:
        paragraph = " ".join(f"{phrase(8, 24)}." for _ in range(random.randint(2, 6)))
        rules = "".join(f"- {phrase(6, 18)}.\n" for _ in range(random.randint(2, 8)))
        sections.append(f"## Guidance on {random.choice(_TOPICS)}\n\n{paragraph}\n\n{rules}\n")
        size += len(sections[-1])
    return "".join(sections)[:size_bytes]
