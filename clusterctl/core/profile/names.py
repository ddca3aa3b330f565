"""Short, distinct names for groups, such as `High cash advance, low purchases`."""

import re
from collections import Counter
from collections.abc import Sequence

from clusterctl.core.profile.findings import Finding, Trait
from clusterctl.core.profile.wording import NO, YES, short, spoken
from clusterctl.core.profile.words import CommonWord

LETTERS = 48  # of a name, unless it needs more to be distinct
UNIT = re.compile(r"(?i) (\(.*\)|\[.*\]|[mck]m|[mk]?g|ml|lbs?|ft|ms|secs?|usd|eur|gbp|pct|%)$")
NEGLIGIBLE = 0.05  # of the table's mean, for a group that is mostly zero to be said to have none


def distinct_names(groups: Sequence[Sequence[Finding]], labels: Sequence[str]) -> list[str]:
    """A name from each group's strongest findings, ending in one of its own if it has namesakes."""
    ranked = list(map(clearest_first, groups))
    terms = [list(dict.fromkeys(map(_term, findings))) for findings in ranked]
    chosen = [own[: _enough(findings)] for own, findings in zip(terms, ranked, strict=True)]
    keys = list(map(frozenset, chosen))
    for at, key in enumerate(keys):
        rivals = [
            terms[other] for other, theirs in enumerate(keys) if theirs == key and other != at
        ]
        if rivals and (own := [t for t in terms[at] if not any(t in each for each in rivals)]):
            chosen[at] = [*chosen[at][: max(len(key) - 1, 1)], own[0]]
    uses = Counter(map(frozenset, chosen))
    names = [", ".join(own) or "average" for own in chosen]
    return [
        name[:1].upper() + name[1:] + (f" ({label})" if uses[frozenset(own)] > 1 else "")
        for name, own, label in zip(names, chosen, labels, strict=True)
    ]


def phrase(finding: Finding) -> str:
    """A finding in everyday words. It has no figure, so needs no unit."""
    column = UNIT.sub("", spoken(finding.column))
    if isinstance(finding, CommonWord):
        return finding.value
    if not isinstance(finding, Trait):
        return f"{'often ' if _is_vague(finding) else ''}{category(finding.column, finding.value)}"
    if finding.is_flag:
        words = column if finding.direction == "high" else _negated(column)
        return f"often {words}" if _is_vague(finding) else words
    if (
        finding.within[3:] == (0, 0, 0)
        and 0 <= finding.within.mean < NEGLIGIBLE * finding.overall.mean
    ):
        return f"no {column}"
    return f"{finding.direction} {column}"


def category(column: str, value: str) -> str:
    """As in `two year contract`, `paperless billing`, `not spicy` and `store id 12`."""
    name, words = spoken(column), spoken(value, split=False)
    if value.lower() in YES | NO and not value.isdigit():
        return name if value.lower() in YES else _negated(name)
    if words.startswith("no ") or name in words:
        return words
    is_word = len(value) > 2 and not any(map(str.isdigit, value))
    return f"{words} {name}" if is_word else f"{name} {value}"


def _term(finding: Finding) -> str:
    """A phrase for a name, which is a cell of the output and must not start as a formula does."""
    return short(" ".join(phrase(finding).split()).lstrip("=+-@ "), LETTERS)


def _negated(name: str) -> str:
    is_noun = " " in name or (name.endswith("s") and not name.endswith(("ss", "us")))
    return f"{'no' if is_noun else 'not'} {name}"


def clearest_first(findings: Sequence[Finding]) -> list[Finding]:
    """Vague findings go last, and so does `high online spend` after `high spend`."""
    clear = sorted(findings, key=_is_vague)
    words = [set(phrase(each).split()) for each in clear]
    echoes = [at > 0 and len(own & words[0]) > 1 for at, own in enumerate(words)]
    return [clear[at] for at in sorted(range(len(clear)), key=echoes.__getitem__)]


def _is_vague(finding: Finding) -> bool:
    """Whether it would make a poor name: it has no direction, or most of the group lacks it."""
    if not isinstance(finding, Trait):
        return finding.share < 0.5 and not isinstance(finding, CommonWord)
    if finding.is_flag:
        return (finding.within.mean < 0.5) == (finding.direction == "high")
    return finding.direction not in ("high", "low")


def _enough(findings: Sequence[Finding]) -> int:
    """How many findings to start with: the strong ones that fit, up to two, or three words."""
    if not findings or isinstance(findings[0], CommonWord):
        return 3
    pair = findings[:2]
    fits = len(", ".join(map(phrase, pair))) <= LETTERS
    return 2 if fits and pair[-1].strength >= pair[0].strength / 2 else 1
