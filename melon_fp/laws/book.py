"""Laws that hold a grower, a pruner or a partition to the book's algorithm, with any tie rules."""

from collections.abc import Callable, Hashable, Sequence
from inspect import Parameter, signature

from melon_fp.laws import ours
from melon_fp.laws.cases import Case, plain
from melon_fp.laws.drawing import CATEGORIES, NUMBERS, TWO_VALUES, tables
from melon_fp.laws.ours import Grow, Predict, Prune
from melon_fp.laws.stating import given, law, require
from melon_fp.laws.valid_trees import Node, Probe, could_grow, could_post_prune, could_pre_prune
from melon_fp.strategies import CRITERIA


def grown(case: Case, grow: Grow, *validation: object) -> object:
    """Return the tree of a grower. One that takes no `weights` gets copies of the rows."""
    weights, parameter = case.training.weights, signature(grow).parameters.get("weights")
    if parameter and (weights or parameter.default is Parameter.empty):
        return grow(
            case.rows, case.labels, *validation, weights=[*(weights or [1.0] * len(case.rows))]
        )
    copies = [
        i for i, weight in enumerate(weights or [1] * len(case.rows)) for _ in range(int(weight))
    ]
    rows, labels, _, _ = case.training
    return grow([list(rows[i]) for i in copies], [labels[i] for i in copies], *validation)


def answers(case: Case, tree: object, predict: Predict) -> list[Hashable]:
    """Return the prediction for every mix of the training values."""
    return [predict(tree, row) for row in case.grid]


def validation_of(case: Case) -> tuple[list[list[Hashable]], list[Hashable]]:
    """Return the validation rows, which must be of training values: the book predicts no others."""
    rows, labels = plain(case.held_out)
    known = map(set, zip(*case.training.rows, strict=True))
    given(
        all(own.issuperset(held) for own, held in zip(known, zip(*rows, strict=True), strict=True))
    )
    return rows, labels


def _roots(
    case: Case, criteria: Sequence[str], said: Sequence[Hashable], pruned: Sequence[Hashable] = ()
) -> list[Node]:
    truths: dict[tuple[Hashable, ...], list[Hashable]] = {}
    for row, label in zip(*plain(case.validation), strict=True) if case.validation else ():
        truths.setdefault(tuple(row), []).append(label)
    lines = zip(map(tuple, case.grid), said, pruned or said, strict=True)
    probes = [Probe(row, answer, after, truths.get(row, ())) for row, answer, after in lines]
    return [Node.root(criterion, case.training, probes) for criterion in criteria]


def _require_valid(roots: Sequence[Node], is_valid: Callable[[Node], bool]) -> None:
    holds = any(map(is_valid, roots))
    lines = (f"{' '.join(map(str, each.row))} → {each.pruned_answer}" for each in roots[0].probes)
    said = "" if holds else "; ".join(lines)
    reason = f"No way to break the ties gives these predictions: {said}."
    require(holds, reason, f"无论怎样打破平局，都得不到这些预测：{said}。")


def _require_grown(case: Case, criteria: Sequence[str], grow: Grow, predict: Predict) -> None:
    given(bool(case.grid))
    _require_valid(_roots(case, criteria, answers(case, grown(case, grow), predict)), could_grow)


def _require_pre_pruned(
    case: Case, criteria: Sequence[str], pre_prune: Grow, predict: Predict
) -> None:
    tree = grown(case, pre_prune, *validation_of(case))
    _require_valid(_roots(case, criteria, answers(case, tree, predict)), could_pre_prune)


def _require_post_pruned(
    case: Case, criteria: Sequence[str], prune: Prune, grow: Grow, predict: Predict
) -> None:
    validation, tree = validation_of(case), grown(case, grow)
    before = answers(case, tree, predict)  # First, since a pruner may change the tree in place.
    roots = _roots(case, criteria, before, answers(case, prune(tree, *validation), predict))
    reason = "The tree is wrong before it is pruned. Mend grow first."
    require(any(map(could_grow, roots)), reason, "剪枝前的树就不对，请先改正 grow。")
    _require_valid(roots, could_post_prune)


@law(
    tables(TWO_VALUES),
    effort=0.5,
    zh="在无缺失的二值属性上，完全生长的树与每次都按信息增益、增益率、C4.5 规则或基"
    "尼指数取最优划分的树预测相同。",
)
def splits_are_greedy(case: Case, grow: Grow = ours.grow, predict: Predict = ours.predict) -> None:
    """On complete two-valued columns, a full tree predicts as one that always takes a best split by
    gain, gain ratio, C4.5's rule or Gini."""
    _require_grown(case, CRITERIA, grow, predict)


@law(
    tables(CATEGORIES),
    zh="在无缺失的离散属性上，多叉树每次都按其准则取最优划分，空分支取父结点的多数类。",
)
def splits_follow_the_criterion(
    case: Case, criterion: str = "entropy", grow: Grow = ours.grow, predict: Predict = ours.predict
) -> None:
    """On complete categories, a full multiway tree predicts as one that always takes a best split
    by its criterion, and gives an empty branch its parent's majority."""
    _require_grown(case, [criterion], grow, predict)


@law(
    tables(NUMBERS, NUMBERS, CATEGORIES, widths=(1, 2, 2, 3)),
    numbers=True,
    zh="连续属性在本结点相邻取值的中点处取最优划分，并且可以在后代结点再次划分。",
)
def numbers_split_at_the_best_midpoint(
    case: Case, criterion: str = "entropy", grow: Grow = ours.grow, predict: Predict = ours.predict
) -> None:
    """With numbers too, the best split is at a midpoint between a node's own values, and the column
    may be split again below."""
    _require_grown(case, [criterion], grow, predict)


@law(
    tables(CATEGORIES, widths=(2, 3, 3, 4), most_rows=18, gaps=True),
    gaps=True,
    zh="划分只在无缺失样本上评分并乘以 ρ；缺失样本按各分支的权重比例进入所有分支；叶结"
    "点按权重投票。",
)
def gaps_are_shared_by_weight(
    case: Case, criterion: str = "entropy", grow: Grow = ours.grow, predict: Predict = ours.predict
) -> None:
    """A split is scored on the known rows, times ρ; a row with a gap goes down every branch in
    proportion to its known weight; and leaves vote by weight."""
    _require_grown(case, [criterion], grow, predict)


@law(
    tables(NUMBERS, NUMBERS, NUMBERS, TWO_VALUES, widths=(3,), most_rows=22, gaps=True),
    gaps=True,
    numbers=True,
    effort=0.7,
    zh="连续属性的缺失值与离散属性的缺失值按同样的方法评分和分配。",
)
def numbers_with_gaps_are_shared_too(
    case: Case, criterion: str = "entropy", grow: Grow = ours.grow, predict: Predict = ours.predict
) -> None:
    """A gap in a column of numbers is scored and shared as one in a column of categories is."""
    _require_grown(case, [criterion], grow, predict)


@law(
    tables(CATEGORIES, most_rows=10, weights=(1.0, 2.0, 3.0, 5.0)),
    effort=0.5,
    zh="样本在评分和投票中都按其权重计数。没有 `weights` 参数的函数会得到相应份数的副本。",
)
def rows_count_by_their_weights(
    case: Case, criterion: str = "entropy", grow: Grow = ours.grow, predict: Predict = ours.predict
) -> None:
    """A row counts by its weight in every score and vote. A grower with no `weights` parameter is
    given that many copies."""
    _require_grown(case, [criterion], grow, predict)


@law(
    tables(TWO_VALUES, widths=(3, 4), most_rows=20, validated=True),
    zh="在无缺失的二值属性上，后剪枝自底向上，用到达该结点的验证样本判断：换成叶结点后正"
    "确数增加则剪，减少则不剪。",
)
def post_pruning_works_from_the_bottom_up(
    case: Case, prune: Prune = ours.prune, grow: Grow = ours.grow, predict: Predict = ours.predict
) -> None:
    """On complete two-valued columns, post-pruning judges each split after those below it, on the
    validation rows that reach it: it cuts if a leaf gets more right, and not if fewer."""
    _require_post_pruned(case, CRITERIA, prune, grow, predict)


@law(
    tables(CATEGORIES, widths=(3,), most_rows=20, validated=True),
    effort=0.5,
    zh="对多路划分，后剪枝同样自底向上进行。",
)
def post_pruning_follows_the_book(
    case: Case,
    prune: Prune = ours.prune,
    criterion: str = "entropy",
    grow: Grow = ours.grow,
    predict: Predict = ours.predict,
) -> None:
    """Post-pruning works from the bottom up on multiway splits too."""
    _require_post_pruned(case, [criterion], prune, grow, predict)


@law(
    tables(NUMBERS, widths=(1, 2), most_rows=10, validated=True),
    numbers=True,
    effort=0.5,
    zh="后剪枝时，验证样本按划分点进入分支，与预测时相同。",
)
def post_pruning_follows_the_book_on_numbers(
    case: Case,
    prune: Prune = ours.prune,
    criterion: str = "entropy",
    grow: Grow = ours.grow,
    predict: Predict = ours.predict,
) -> None:
    """Post-pruning sends validation rows through thresholds as prediction does."""
    _require_post_pruned(case, [criterion], prune, grow, predict)


@law(
    tables(CATEGORIES, widths=(2, 3), most_rows=10, gaps=True, validated=True),
    gaps=True,
    effort=0.5,
    zh="训练集有缺失值时，剪枝所得叶结点取其训练样本中权重最大的类别。",
)
def post_pruning_follows_the_book_on_gaps(
    case: Case,
    prune: Prune = ours.prune,
    criterion: str = "entropy",
    grow: Grow = ours.grow,
    predict: Predict = ours.predict,
) -> None:
    """After training on gaps, a pruned leaf takes the heaviest class of its training rows."""
    _require_post_pruned(case, [criterion], prune, grow, predict)


@law(
    tables(TWO_VALUES, widths=(2, 3, 4), most_rows=20, validated=True),
    effort=0.5,
    zh="在无缺失的二值属性上，预剪枝把子结点当作叶结点来比较：最优划分使验证集正确数增加"
    "则划分，减少则不划分。",
)
def pre_pruning_looks_one_split_ahead(
    case: Case, pre_prune: Grow = ours.pre_prune, predict: Predict = ours.predict
) -> None:
    """On complete two-valued columns, pre-pruning makes a best split if, with leaves for children,
    it gets more validation rows right, and not if it gets fewer."""
    _require_pre_pruned(case, CRITERIA, pre_prune, predict)


@law(
    tables(TWO_VALUES, CATEGORIES, widths=(3,), most_rows=22, validated=True),
    zh="对多路划分，预剪枝同样按其准则只向前看一步。",
)
def pre_pruning_follows_the_book(
    case: Case,
    pre_prune: Grow = ours.pre_prune,
    criterion: str = "entropy",
    predict: Predict = ours.predict,
) -> None:
    """Pre-pruning looks one split ahead on multiway splits too, by its criterion."""
    _require_pre_pruned(case, [criterion], pre_prune, predict)


@law(
    tables(NUMBERS, widths=(1, 2), most_rows=10, validated=True),
    numbers=True,
    effort=0.5,
    zh="对连续属性，预剪枝在最优中点处只向前看一步。",
)
def pre_pruning_follows_the_book_on_numbers(
    case: Case,
    pre_prune: Grow = ours.pre_prune,
    criterion: str = "entropy",
    predict: Predict = ours.predict,
) -> None:
    """Pre-pruning looks one split ahead at the best midpoint of numbers."""
    _require_pre_pruned(case, [criterion], pre_prune, predict)


@law(
    tables(CATEGORIES, widths=(2, 3), most_rows=10, gaps=True, validated=True),
    gaps=True,
    effort=0.5,
    zh="预剪枝对缺失样本的评分、分配和计数与生成时相同。",
)
def pre_pruning_follows_the_book_on_gaps(
    case: Case,
    pre_prune: Grow = ours.pre_prune,
    criterion: str = "entropy",
    predict: Predict = ours.predict,
) -> None:
    """Pre-pruning scores, shares and counts rows with gaps as growing does."""
    _require_pre_pruned(case, [criterion], pre_prune, predict)
