"""Counts and rates of classes in words, and why a label may go against them."""

from collections.abc import Sequence

from melon_fp.report.wording import Language, name_of, percent, say
from melon_fp.tree.purpose import Purpose


def tags_of(classes: Sequence[object]) -> list[str]:
    """Return what stands before each class's figure. A name with a digit would run into it.

    >>> tags_of(["yes", "no"]), tags_of([1, 0])
    (['yes ', 'no '], ['1: ', '0: '])
    """
    names = list(map(name_of, classes))
    link = ": " if any(map(str.isdigit, "".join(names))) else " "
    return [name + link for name in names]


def rate_text(tag: str, rate: float, language: Language) -> str:
    """Return a class's rate as briefly as is clear.

    >>> rate_text("yes ", 0.2, "en"), rate_text("1: ", 0.2, "en")
    ('20% yes', 'rate of 1: 20%')
    """
    if tag.endswith(": "):
        return say(language, f"rate of {tag}", f"“{tag[:-2]}”占 ") + percent(rate)
    return f"{percent(rate)} {tag[:-1]}"


def against(overall: float, language: Language) -> str:
    """Return the words that set a rate beside that of all the rows."""
    return say(language, " against {} overall", "，总体为 {}").format(percent(overall))


def grounds_of(purpose: Purpose, language: Language) -> str:
    """Return what labels follow besides the counts, if anything.

    >>> grounds_of(Purpose(class_weights={"bad": 9}, positive="bad", cutoff=0.4), "en")
    'class weights and the cut-off of 40%'
    """
    grounds = [say(language, "class weights", "类别权重")] * bool(purpose.class_weights)
    grounds += [say(language, "costs", "误分类代价")] * bool(purpose.costs)
    if purpose.cutoff is not None:
        grounds.append(say(language, "the cut-off of ", "概率阈值 ") + percent(purpose.cutoff))
    return say(language, " and ", "和").join(grounds)


def overruling(purpose: Purpose, language: Language) -> str:
    """Say why a label is not the commonest class. A smoothed or edited tree has no grounds."""
    if grounds := grounds_of(purpose, language):
        return say(language, "chosen by ", "判定依据为") + grounds
    return say(language, "not the commonest class here", "并非此处的多数类")
