"""The user's name in languages that mark it from behind: 佐藤様, 김민준 님, Elif Hanım."""

import re
from collections.abc import Iterator

from cachemeter.prompts.values.kinds import USER, LiveValue
from cachemeter.prompts.values.sections import Purpose, Sections
from cachemeter.prompts.values.source import Source
from cachemeter.prompts.values.vocabulary import CAPITALS, LETTERS, pooled, senses, senses_in

_NAME_BACKWARDS = re.compile(
    rf"""\ ?(?:
        (?:(?:(?![{CAPITALS}])[{LETTERS}])++[{CAPITALS}]\ ?){{1,2}}
      | [\uac00-\ud7af]{{2,4}}                              # Hangul
      | (?:(?![与和为是客皆同仕多模])[\u3400-\u9fff]){{1,4}}   # Han, less "with", "is", "guest"…
      | [\u0900-\u0963]+(?:\ [\u0900-\u0963]+)?             # Devanagari
    )""",
    re.VERBOSE,
)
_SERVED = senses("now", "person", "introduction")
_GENERAL = senses("condition", "example", "own")


def find_honoured_names(source: Source, sections: Sections) -> Iterator[LiveValue]:
    for start, _, cue in source.cues:
        name = source.leftwards(_NAME_BACKWARDS, start) if "honorific" in cue else ""
        if not name or senses_in(name) & senses("person", "own"):
            continue
        around = pooled(source.words_before(start) + source.words_after(start))
        if not around & _SERVED or around & _GENERAL or sections.is_worked_example(start):
            continue
        if sections.purpose_at(start) != Purpose.OWN:
            yield USER.at(start - len(name.lstrip()), start - name.endswith(" "))
