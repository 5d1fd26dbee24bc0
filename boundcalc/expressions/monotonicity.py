"""Cuts a range of i into pieces on which an expression is proved to rise or to fall."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache, partial
from itertools import takewhile

from boundcalc.expressions import tail_bounds, tree
from boundcalc.expressions.enclosure import enclose
from boundcalc.expressions.orders import ONE
from boundcalc.expressions.points import enclose_between, value_at
from boundcalc.expressions.tree import Node, as_exponential, derivative, log_derivative
from boundcalc.numerics.intervals import Interval, Undefined, ends, intervals
from boundcalc.numerics.numbers import EXACT_COUNT, Count, as_count, high_precision
from boundcalc.numerics.work import spend

_MOST_PROOFS = 400
_MOST_PIECES = 16
_FEW = 64  # so few coordinates are compared one by one


class OrderUnknown(ArithmeticError):
    """No proof was found of where the expression rises and where it falls."""


@dataclass(frozen=True)
class MonotonePiece:
    first: Count
    last: Count
    direction: int  # 1 rising, −1 falling, 0 constant; never strictly


def _sign(interval: Interval) -> int | None:
    low, high = ends(interval)
    if low >= 0 or high <= 0:
        return int(high > 0) - int(low < 0)
    return None


def _times(left: int | None, right: int | None) -> int | None:
    if left == 0 or right == 0:
        return 0
    return None if left is None or right is None else left * right


def _plus(left: int | None, right: int | None) -> int | None:
    """The sign of a sum. As in `_times`, None is a sign that is not known."""
    if left is None or right is None or left * right < 0:
        return None
    return left or right


def _direction(node: Node, span: Callable[[Node], Interval]) -> int | None:
    """The direction on a range, given `span`, which encloses any tree on that range."""
    if not node.names:
        return 0
    node = as_exponential(node)
    if node.op == "name":
        return 1
    spend(node.size)
    left, right = node.args[0], node.args[-1]
    direction = _direction(left, span)
    if node.op in ("log", "pow") and _sign(span(left)) is None:
        direction = None  # a pole or a turn may hide where the argument changes sign
        if node.op == "log" or ends(span(right))[0] < 0 or right.exact is None:
            raise Undefined("may not be defined")
    elif node.op == "pow":
        odd = right.exact is not None and right.exact % 2 == 1
        direction = _times(_times(direction, _sign(span(right))), 1 if odd else _sign(span(left)))
    elif node.op == "add":
        direction = _plus(direction, _direction(right, span))
    elif node.op == "mul":
        through_right = _times(_direction(right, span), _sign(span(left)))
        direction = _plus(_times(direction, _sign(span(right))), through_right)
    if direction is None and (sign := _sign(span(node))):
        direction = _times(_sign(span(log_derivative(node))), sign)
    return _sign(span(derivative(node))) if direction is None else direction


def _proved(node: Node, span: Callable[[Node], Interval]) -> int | None:
    try:
        span(node)
        return _direction(node, span)
    except Undefined:
        return None


def middle(first: Count, last: Count) -> Count:
    """A point that halves the range on its own scale: of i, of log i, or of log log i."""
    low, high = high_precision.mag(first), high_precision.mag(last)
    if high <= low + 2:
        return as_count(high_precision.floor((high_precision.mpf(first) + last) / 2))
    exponent = (low + high) // 2
    if high > 16 * (low + 4):
        exponent = 1 << ((low + 4).bit_length() + high.bit_length()) // 2
    return as_count(high_precision.ldexp(1, exponent - 1))


def _line(node: Node) -> tuple[Fraction, Fraction] | None:
    """(a, b), if the tree is a·i + b with both rational."""
    if node.op == "name" or node.exact is not None:
        return Fraction(node.op == "name"), node.exact or Fraction(0)
    if (
        node.op in ("add", "mul")
        and (left := _line(node.args[0]))
        and (right := _line(node.args[1]))
    ):
        (a, b), (c, d) = left, right
        if node.op == "add":
            return a + c, b + d
        return None if a and c else (a * d + b * c, b * d)
    return None


def _shift(node: Node) -> int | float:
    """The largest c such that i occurs only as i + c or more."""
    if (line := _line(node)) and line[0]:
        return max(0, line[1] // line[0])
    return min(map(_shift, node.args), default=math.inf)


@lru_cache(maxsize=4096)
def _span_from(start: Count, node: Node) -> Interval:
    """Encloses the tree for i ≥ start. A series in 1/(i + c) holds long before one in 1/i does."""
    if tail_bounds.LEAST_START < (shift := _shift(node)) < math.inf:
        node = tree.substitute(node, {"i": tree.add(tree.INDEX, tree.number(-shift))})
        start = as_count(start + shift)
    return tail_bounds.envelope(node, start).times(ONE)


def _far_piece(node: Node, last: Count) -> MonotonePiece | None:
    """A last piece, proved from the formula's expansion for large i."""

    def beyond(start: Count) -> MonotonePiece | None:
        direction = _proved(node, partial(_span_from, start))
        return None if direction is None else MonotonePiece(start, last, direction)

    failed: Count = tail_bounds.LEAST_START
    for start in takewhile(lambda start: start < last, tail_bounds.starts(1)):
        if piece := beyond(start):
            # Plain intervals do badly where terms cancel, so the piece starts as early as it can.
            while 2 * failed < piece.first <= 2**32:
                cut = 2 ** (math.isqrt(int(failed * piece.first)).bit_length() - 1)
                nearer = beyond(cut)
                failed, piece = (failed, nearer) if nearer else (cut, piece)
            return piece
        failed = start
    return None


def _subtracts(node: Node) -> bool:
    """Whether the tree has a difference that is not linear in i."""
    if node.op == "add" and node.names and not _line(node):
        if any(arg.op == "mul" and arg.args[0] == tree.MINUS_ONE for arg in node.args):
            return True
        if any(arg.exact is not None and arg.exact < 0 for arg in node.args):
            return True
    return any(map(_subtracts, node.args))


def _is_nearly_constant(node: Node, first: Count, last: Count) -> bool:
    """Whether the values agree to 19 digits, as they do around a turn too far out to locate."""
    try:
        low, high = ends(enclose(node, intervals().mpf([first, last])))
    except Undefined:
        return False
    return bool(high - low < high_precision.ldexp(low, -64))


def _joined(pieces: list[MonotonePiece]) -> tuple[MonotonePiece, ...]:
    """Merges pieces that share an end and a direction, and takes the shared end from the rest."""
    joined = [pieces[0]]
    for piece in pieces[1:]:
        before = joined[-1]
        if before.direction == piece.direction:
            joined[-1] = MonotonePiece(before.first, piece.last, piece.direction)
        else:
            joined.append(MonotonePiece(as_count(piece.first + 1), piece.last, piece.direction))
    return tuple(joined)


@lru_cache(maxsize=256)
def monotone_pieces(node: Node, count: Count) -> tuple[MonotonePiece, ...]:
    """Pieces that cover i = 1 … count, in order."""

    def on(first: Count, last: Count) -> int | None:
        if _subtracts(node):
            return _proved(node, lambda part: enclose_between(part, first, last))
        index = intervals().mpf([first, last])
        return _proved(node, lambda part: enclose(part, index))

    if count == 1:
        return (MonotonePiece(1, 1, 0),)
    if (direction := on(1, count)) is not None:
        return (MonotonePiece(1, count, direction),)
    farthest = _far_piece(node, count)
    if farthest is None and high_precision.isinf(count):
        raise OrderUnknown
    pending: list[tuple[Count, Count]] = [(1, farthest.first if farthest else count)]
    pieces: list[MonotonePiece] = []
    for _ in range(_MOST_PROOFS):
        if not pending:
            joined = _joined(pieces + ([farthest] if farthest else []))
            if len(joined) <= _MOST_PIECES:
                return joined
            break
        first, last = pending.pop()
        if (direction := on(first, last)) is not None:
            pieces.append(MonotonePiece(first, last, direction))
        elif isinstance(first, int) and isinstance(last, int) and last - first <= _FEW:
            values = {i: value_at(node, i) for i in range(first, last + 1)}
            steps = range(first, last)
            pieces += [
                MonotonePiece(i, i + 1, int(high_precision.sign(values[i + 1] - values[i])))
                for i in steps
            ]
        elif last > EXACT_COUNT and _is_nearly_constant(node, first, last):
            pieces.append(MonotonePiece(first, last, 0))
        else:
            cut = middle(first, last)
            pending += [(cut, last), (first, cut)]
    raise OrderUnknown
