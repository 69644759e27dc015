import math
import operator
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fourgot_search.oracles import calculator
from fourgot_search.oracles._contract import Query
from fourgot_search.oracles._reading.numbers import read_number, show
from fourgot_search.oracles.calculator.functions import FUNCTIONS, OF_SEVERAL, NoValue
from fourgot_search.oracles.calculator.parser import SYNONYMS, evaluate

RESULTS = {
    "1+1": "2", "2 + 3 * 4": "14", "(2+3)*4": "20", "-5 + 3": "-2", "100-37": "63", "144/12": "12",
    "2^3^2": "512", "2**10": "1024", "-2^2": "-4", "2^-1": "0.5", "(-8)^(1/3)": "-2", "10 - 3 - 2": "5",
    "0.1 + 0.2": "0.3", "1/3": "0.333333333333", "2^100": "1267650600228229401496703205376",
    "2^200": "1.60693804426e+60", "1/10^9": "1e-9", "1e3 + 1": "1001", "10^15 + 1": "1000000000000001",
    "15% of 80": "12", "15 percent of 80": "12", "20% off 50": "40", "80 + 15%": "92", "80 - 25%": "60",
    "200 * 5%": "10", "10% + 5% + 5%": "0.2", "1/3 of 90": "30", "10 % 3": "1", "10 mod 4": "2",
    "15% of $80": "12", "What is 6 times 7?": "42", "7 x 8": "56", "12x12": "144", "7 × 8 ÷ 2": "28",
    "5 − 3": "2", "9 divided by 2": "4.5", "2 to the power of 8": "256", "5 squared": "25", "3² + 4²": "25",
    "2⁻¹": "0.5", "１２＋３": "15", "3,5 * 2": "7", "1,000 * 3": "3000", "1,234.5 + 1": "1235.5",
    "1.234,5 + 1": "1235.5", "1 000 000 / 4": "250000", "0,125 * 8": "1", "2 million / 4k": "500",
    "sqrt(16)": "4", "sqrt 2": "1.41421356237", "√9": "3", "square root of 144": "12", "sqrt(2)^2": "2",
    "sqrt(4)^3": "8", "5!": "120", "2(3+4)": "14", "(1+1)(2+2)": "8", "2 * pi": "6.28318530718",
    "pi": "3.14159265359", "sin(pi) + 0": "0", "sin(30°)": "0.5", "cos 90 degrees": "0", "log(1000)": "3",
    "log2(8)": "3", "ln(e^2)": "2", "max(1,20,3)": "20", "round(2.5)": "3", "round(2/3, 2)": "0.67",
    "gcd(12, 18)": "6", "lcm(4, 6)": "12", "abs(-3)": "3", "9/11=": "0.818181818182", "calc 7-11": "-4",
    "  2  +\t2 = ": "4",
}  # fmt: skip
ERRORS = {
    "9**9**9": "too large", "10^10^10": "too large", "99999!": "too large", "1e999 * 1e999": "too large",
    "exp(1000)": "too large", "1.5^99999": "too large", "1/0": "divides by zero", "5 mod 0": "by zero",
    "tan(90°)": "divides by zero", "sqrt(-1)": "no real value", "(-8)^0.5": "no real value",
    "2.5!": "whole number", "": "ends too soon", "2 +": "ends too soon", "(2": "ends too soon",
    "2 apples": '"apples" was not expected', "max(1,000, 2)": '"000" was not expected',
    "__import__('os')": "not expected", "5!!": "not expected", "1+" * 300 + "1": "longer than 500",
    "(" * 100 + "1" + ")" * 100: "nested more than 40", "-" * 400 + "1": "nested more than 40",
    "sqrt " * 90 + "2": "nested more than 40",
}  # fmt: skip


@pytest.mark.parametrize(("typed", "result"), RESULTS.items())
def test_it_takes_what_people_type(typed, result):
    assert calculator.calculate(typed) == result
    assert calculator.recognise(Query.read(typed)).text.endswith(f" {result}")


@pytest.mark.parametrize(("typed", "reason"), ERRORS.items(), ids=lambda text: text[:20])
def test_the_tool_says_why_there_is_no_result(typed, reason):
    result = calculator.calculate(typed)
    assert result.startswith("error: ") and reason in result


def test_the_tool_takes_for_arithmetic_what_a_search_would_not():
    assert [calculator.calculate(text) for text in ("24/7", "7-11", "42")] == ["3.42857142857", "-4", "42"]


@pytest.mark.parametrize(
    "line", ["1/4 = 0.25", "2/3 ≈ 0.666666666667", "sqrt(4) = 2", "9**9**9 is too large to calculate"]
)
def test_the_line_tells_exact_from_rounded(line):
    assert calculator.recognise(Query.read(line.split()[0])).text == line


OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


def combine(left, sign, right):
    undefined = left[1] is None or right[1] is None or (sign == "/" and right[1] == 0)
    return f"({left[0]} {sign} {right[0]})", None if undefined else OPERATORS[sign](left[1], right[1])


@given(
    st.recursive(
        st.decimals(-999, 999, places=2).map(lambda number: (str(number), Fraction(number))),
        lambda inner: st.builds(combine, inner, st.sampled_from(list(OPERATORS)), inner),
        max_leaves=12,
    )
)
def test_it_agrees_with_exact_fractions(case):
    text, value = case
    if value is None:
        with pytest.raises(NoValue):
            evaluate(text)
    else:
        assert evaluate(text) == value


ATOMS = st.sampled_from(
    ["0", "1", "-1", "9", "0.5", "449", "1e308", "1e999", "1e-999", "99999999", "pi", "e"]
)
EXTREME = st.recursive(
    ATOMS,
    lambda inner: st.one_of(
        st.builds("({} {} {})".format, inner, st.sampled_from([*OPERATORS, "^", "mod", "% of"]), inner),
        st.builds("{}({})".format, st.sampled_from(list(FUNCTIONS)), inner),
        st.builds("{}({}, {})".format, st.sampled_from(list(OF_SEVERAL)), inner, inner),
        st.builds("({}){}".format, inner, st.sampled_from(["!", "%", "°", " cubed", " trillion"])),
    ),
    max_leaves=8,
)
WORDS = st.one_of(ATOMS, st.sampled_from([*SYNONYMS, *FUNCTIONS, *OF_SEVERAL, *"+-*/^%!(),. ²½٣"]))


@settings(max_examples=500)
@given(st.one_of(EXTREME, st.lists(WORDS, max_size=12).map("".join), st.text(max_size=30)))
def test_anything_gives_a_number_or_an_error(text):
    result = calculator.calculate(text)
    assert result.startswith("error: ") or (len(result) < 45 and Fraction(result) is not None)
    calculator.recognise(Query.read(text))


@given(st.floats(allow_nan=False, allow_infinity=False, allow_subnormal=False))
def test_a_shown_number_reads_back(value):
    assert math.isclose(read_number(show(value)), value, rel_tol=1e-11)
