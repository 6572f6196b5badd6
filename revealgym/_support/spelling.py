"""Names that differ only in spelling are one name where that is certain, and else are refused."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping

from revealgym.errors import RevealError, some_of

SHORT = 2  # letters; in so few, as in the genotypes AA and Aa, the case may be the whole meaning


def spelling_of(name: str) -> str:
    """The same for names that differ in case, spaces, Unicode form, or a trailing "." or ".0"."""
    plain = _tidied(name).casefold().removesuffix(".")
    return re.sub(r"^([+-]?\d+)\.0*$", r"\1", plain)


def merged_spellings(counts: Mapping[str, int], what: str, advice: str) -> dict[str, str]:
    """For each name, the commonest of its spellings."""
    alike = defaultdict(list)
    for name in counts:
        alike[spelling_of(name)].append(name)
    merged: dict[str, str] = {}
    for spelling, names in alike.items():
        differ_in_case = len({_tidied(name) for name in names}) > 1 and spelling.isalpha()
        if differ_in_case and len(spelling) <= SHORT and spelling != "no":
            raise RevealError(
                f"{what} {some_of(names)} differ only in spelling: if they are one, spell them "
                f"alike, and if not, {advice}"
            )
        merged |= dict.fromkeys(names, max(sorted(names), key=counts.__getitem__).strip())
    return merged


def _tidied(name: str) -> str:
    return unicodedata.normalize("NFKC", " ".join(name.strip("\0").split()))
