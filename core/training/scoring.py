"""`python -m training.scoring`: how the analyser does on prompts kept out of training.

Set thresholds by this, never by the held-out prompts in the tests.
"""

from pathlib import Path

from cachemeter.prompts.analysis import analyze
from training.examples import read_examples, unmarked


def is_judged_right(marked: str) -> bool:
    """Whether the first evidence is the first marked value, or there is neither."""
    findings = analyze(prompt=unmarked(marked)[0]).findings
    before, _, rest = marked.partition("⟦")
    if not rest or not findings:
        return not rest and not findings
    start, first = len(before.encode()), findings[0].evidence[0]
    return first.start < start + len(rest.partition("⟧")[0].encode()) and first.end > start


if __name__ == "__main__":
    prompts = read_examples(Path(__file__).with_name("tuning"))
    for name, is_live in (("Live and located", True), ("Constant and left alone", False)):
        verdicts = [is_judged_right(prompt) for prompt in prompts if ("⟦" in prompt) == is_live]
        print(f"{name}: {sum(verdicts)} of {len(verdicts)}")
