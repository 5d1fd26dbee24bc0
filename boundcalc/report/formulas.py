"""The formula printer: a sympy expression as text and as LaTeX, which needs no package.

It prints arguments in the order that they were built. `formula` takes a theorem's statement as it
stands, and `computed` first puts what sympy has evaluated into reading order.
"""

import re
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field, replace

import sympy
from mpmath.libmp import prec_to_dps
from sympy.printing.latex import greek_letters_set

from boundcalc.expressions.spelling import spell
from boundcalc.numerics.numbers import Real, mp
from boundcalc.report.document import Math
from boundcalc.report.numbers import number
from boundcalc.theorems.symbols import DECLARED

RELATIONS = {
    "<=": Math("≤", r"\le"),
    ">=": Math("≥", r"\ge"),
    "<": Math("<", "<"),
    ">": Math(">", ">"),
    "==": Math("=", "="),
    "!=": Math("≠", r"\ne"),
    "approx": Math("≈", r"\approx"),
    "UpToConstant": Math("≲", r"\lesssim"),
    "DominatesUpToConstant": Math("≳", r"\gtrsim"),
}
_SUM, _PRODUCT, _POWER, _ATOM = range(4)  # how tightly a printed piece holds together
_FIXED_NAMES = {"Bmin": r"B_{\min}", "EulerGamma": r"\gamma_{\mathrm{Euler}}"}


def fill(text: str, latex: str, *parts: Math) -> Math:
    """Puts each part at a `#` of the two templates."""

    def merge(template: str, pieces: list[str]) -> str:
        return "".join(a + b for a, b in zip(template.split("#"), [*pieces, ""], strict=True))

    return Math(merge(text, [p.text for p in parts]), merge(latex, [p.latex for p in parts]))


def join(parts: Collection[Math], text: str = " ", latex: str = " ") -> Math:
    """The parts with a separator between them."""
    return Math(text.join(part.text for part in parts), latex.join(part.latex for part in parts))


def _letter(name: str) -> str | None:
    """The LaTeX of a name that is one Latin or Greek letter."""
    if re.fullmatch("[A-Za-z]", name):
        return name
    if len(name) == 1 and (greek := re.match(r"GREEK SMALL LETTER (\w+)$", unicodedata.name(name))):
        name = greek[1].lower().replace("lamda", "lambda")
    return f"\\{name}" if name in greek_letters_set - {"omicron"} else None


def name_latex(name: str, taken: Collection[str] = ()) -> str:
    """A user's parameter. One that would look like any LaTeX in `taken` is set in another font."""
    letters = (c if c.isascii() else _letter(c) or f"[U{{+}}{ord(c):04X}]" for c in name)
    spelled = "".join(f"{{{c}}}" if c[1:] else c for c in letters).replace("_", r"\_")
    parts = re.fullmatch(r"(.+?)(?:_?([0-9]+)|_([A-Za-z]))?", name)
    if not parts or not (letter := _letter(parts[1])):
        return _FIXED_NAMES.get(name, rf"\mathit{{{spelled}}}")
    index = parts[2] or parts[3]
    written = f"{letter}_{{{index}}}" if index else letter
    return rf"\mathtt{{{spelled}}}" if re.sub("[{}]", "", written) in taken else written


def _is_reciprocal(expression: sympy.Basic) -> bool:
    return bool(expression.is_Pow and expression.exp == -1)


def _is_quotient(expression: sympy.Basic) -> bool:
    if expression.is_Rational:
        return bool(expression.q != 1)
    return _is_reciprocal(expression.args[-1] if expression.is_Mul else expression)


@dataclass(frozen=True)
class _Printer:
    values: Mapping[sympy.Symbol, Real] = field(default_factory=dict)
    slash: bool = False  # fractions on one line, as inside a logarithm
    taken: Collection[str] = ()

    def at(self, expression: sympy.Basic, least: int = _SUM) -> Math:
        """In brackets, unless it holds together at least that tightly."""
        part, binding = self.piece(expression)
        if binding >= least:
            return part
        return fill("(#)", "(#)" if self.slash else r"\left(#\right)", part)

    def in_line(self, expression: sympy.Basic) -> Math:
        return replace(self, slash=True).at(expression)

    def piece(self, expression: sympy.Basic) -> tuple[Math, int]:
        if expression.is_Atom:
            return self.atom(expression)
        if expression.is_Add:
            return self.sum(expression), _SUM
        if expression.is_Mul:
            return self.product(expression)
        if expression.is_Pow:
            return self.power(expression)
        if isinstance(expression, sympy.log):
            return fill("log(#)", r"\log(#)", self.in_line(expression.args[0])), _ATOM
        parts = list(map(self.at, expression.args))
        name = getattr(expression, "rel_op", type(expression).__name__)
        if name in RELATIONS:
            return join([parts[0], RELATIONS[name], parts[1]]), _SUM
        if template := getattr(expression, "latex_template", None):  # a special function
            parts = list(map(self.in_line, expression.args[: template.count("#")]))
            return fill(expression.text_template, template, *parts), _POWER
        if name == "Abs":
            return fill("|#|", r"\left|#\right|", *parts), _ATOM
        name = name.lower()
        is_known = name in ("exp", "max", "min", "sin")
        command = rf"\{name}" if is_known else rf"\operatorname{{{name}}}"
        return fill(f"{name}(#)", rf"{command}\left(#\right)", join(parts, ", ", ", ")), _ATOM

    def atom(self, atom: sympy.Basic) -> tuple[Math, int]:
        if atom in self.values:
            return self.decimal(number(self.values[atom]))
        if atom in DECLARED:
            term = DECLARED[atom]
            # These would swallow, or clash with, an exponent written after them.
            loose = term.latex.startswith((r"\mathbb{E}", r"\sup")) or term.latex[-2:-1] == "^"
            return Math(term.text, term.latex), _POWER if loose else _ATOM
        if atom.is_Symbol or atom is sympy.EulerGamma:
            return Math(str(atom), name_latex(str(atom), self.taken)), _ATOM
        if atom.is_Number and atom.is_finite and atom < 0:
            return fill("−#", "-#", self.at(-atom)), _SUM
        if atom.is_Rational:
            return Math(str(atom), str(atom)), _ATOM if atom.q == 1 else _PRODUCT
        if atom.is_Float:
            return self.decimal(number(mp.mpf(atom), min(15, prec_to_dps(atom._prec))))
        return Math(sympy.pretty(atom, use_unicode=True), sympy.latex(atom)), _ATOM

    def decimal(self, value: Math) -> tuple[Math, int]:
        if "e" not in value.text:
            return value, _ATOM
        return value, _PRODUCT if self.slash and "times" in value.latex else _POWER

    def sum(self, expression: sympy.Add) -> Math:
        total = self.at(expression.args[0])
        for term in map(self.at, expression.args[1:]):
            if term.latex.startswith("-"):
                total = fill("# − #", "# - #", total, Math(term.text[1:], term.latex[1:]))
            else:
                total = fill("# + #", "# + #", total, term)
        return total

    def fraction(self, top: sympy.Basic, bottom: sympy.Basic) -> Math:
        inline = fill("#/#", "#/#", self.at(top, _PRODUCT), self.at(bottom, _POWER))
        if self.slash:
            return inline
        return Math(inline.text, rf"\frac{{{self.at(top).latex}}}{{{self.at(bottom).latex}}}")

    def product(self, expression: sympy.Mul) -> tuple[Math, int]:
        if (negated := _negated(expression)) is not None:
            return fill("−#", "-#", self.at(negated, _PRODUCT)), _SUM
        *others, last = expression.args
        first = sympy.Mul(*others, evaluate=False)
        if _is_reciprocal(last):
            return self.fraction(first, last.base), _PRODUCT
        left, right = self.at(first, _PRODUCT), self.at(last, _PRODUCT)
        if self.values:
            return fill("# × #", r"# \cdot #", left, right), _PRODUCT
        # Without a dot, the right factor would seem to join a divisor or a number.
        needs_dot = (self.slash and _is_quotient(first)) or right.latex[0].isdigit()
        text = "# · #" if _is_quotient(first) else "# #"
        return fill(text, r"# \cdot #" if needs_dot else r"# \, #", left, right), _PRODUCT

    def power(self, expression: sympy.Pow) -> tuple[Math, int]:
        base, exponent = expression.args
        if exponent == -1:
            return self.fraction(sympy.S.One, base), _PRODUCT
        if exponent == sympy.S.Half:
            return Math(f"√{self.at(base, _ATOM).text}", rf"\sqrt{{{self.at(base).latex}}}"), _POWER
        shown, raised = self.at(base, _ATOM), self.in_line(exponent)
        if base in DECLARED and base not in self.values:
            shown = Math(DECLARED[base].text, shown.latex)
        text = f"{shown.text}²" if exponent == 2 else f"{shown.text}^({raised.text})"
        return Math(text, f"{shown.latex}^{{{raised.latex}}}"), _POWER


def _negated(expression: sympy.Basic) -> sympy.Basic | None:
    """What follows the minus sign of a negative number, or of a product that starts with one."""
    if expression.is_Number:
        return -expression if expression < 0 else None
    if not expression.is_Mul or (first := _negated(expression.args[0])) is None:
        return None
    rest = expression.args[1:]
    return sympy.Mul(*(rest if first == 1 else (first, *rest)), evaluate=False)


def formula(
    expression: sympy.Basic,
    values: Mapping[sympy.Symbol, Real] | None = None,
    *,
    inline: bool = False,
) -> Math:
    """The expression as it was built, with the numbers in `values` standing for their symbols."""
    return _Printer(values or {}, slash=inline).at(expression)


def terms_in_order(total: sympy.Expr) -> list[sympy.Expr]:
    """As in 1 + γ, with a positive number first and what is subtracted last."""
    terms = total.as_ordered_terms()
    return sorted(terms, key=lambda term: (term.could_extract_minus_sign(), not term.is_Number))


def _in_reading_order(expression: sympy.Basic) -> sympy.Basic:
    """An unevaluated copy, in which each product is one numerator over one denominator."""
    if expression.is_Atom:
        return expression
    if expression.is_Add:
        return sympy.Add(*map(_in_reading_order, terms_in_order(expression)), evaluate=False)
    if not (expression.is_Mul or expression.is_Pow):
        return expression.func(*map(_in_reading_order, expression.args), evaluate=False)
    multiple, rest = expression.as_coeff_Mul()
    top, bottom = ([part] * (part != 1) for part in multiple.as_numer_denom())
    for factor in sorted(rest.as_ordered_factors(), key=lambda f: (not f.is_number, f.is_Add)):
        base, exponent = factor.args if factor.is_Pow else (factor, sympy.S.One)
        is_divisor = bool(
            exponent.is_Rational and exponent < 0 and exponent.q in (1, -2 * exponent.p)
        )
        base, exponent = _in_reading_order(base), -exponent if is_divisor else exponent
        if exponent != 1:
            base = sympy.Pow(base, _in_reading_order(exponent), evaluate=False)
        (bottom if is_divisor else top).append(base)
    if bottom:
        top = [sympy.Mul(*top, evaluate=False)]
        top.append(sympy.Pow(sympy.Mul(*bottom, evaluate=False), -1, evaluate=False))
    return sympy.Mul(*top, evaluate=False)


def computed(expression: sympy.Basic, *, inline: bool = True, taken: Collection[str] = ()) -> Math:
    """An expression that sympy has evaluated. Its text is in the syntax that users type."""
    latex = _Printer(slash=inline, taken=taken).at(_in_reading_order(expression)).latex
    return Math(spell(expression), latex)


def printed(expression: sympy.Basic) -> dict[str, str]:
    """Its text and its LaTeX, for JSON."""
    return asdict(formula(expression))


def step(relation: str, right: Math) -> Math:
    """A line of an `Equation`."""
    return join([RELATIONS[relation], right])
