"""Parse a stated income into yuan per year: 30万左右, 月薪：2万, 15k*13薪, 20k/mo."""

import re
import unicodedata
from contextlib import suppress
from decimal import ROUND_HALF_UP, Decimal

from weatherkit.errors import ToolError
from weatherkit.language import Text
from weatherkit.numerals import CHINESE_DIGITS, CURRENCY, AmbiguousAmountError, parse_amount

MAX_YUAN = 10**12
LARGE_MONTHLY_YUAN = 100_000
# A smaller amount per month or year that has no unit omits 万 or 千, as in 年薪120.
MIN_LITERAL_INCOME = 1000
MIN_LITERAL_DEDUCTION = 100
MAX_INPUT_CHARS = 60

TO_SIMPLIFIED = str.maketrans(
    "個稅後資為約險積過來餘頭將總無沒暫幾實領發", "个税后资为约险积过来余头将总无没暂几实领发"
)
MONTHLY = re.compile(
    r"月薪|月均|月收入|月工资|月入|(?:[每/]|(?<!十)一)个?月|^月|(?:/|\ba |\bper )m(?:onth|th|o)?\b"
    r"|monthly|\bp\.?m\b\.?"
)
YEARLY = re.compile(
    r"年薪|年均|年收入|年入|年包|总包|(?:[每全/]|(?<!十)一)年"
    r"|(?:/|\ba |\bper )(?:year|yr|y|annum)\b|yearly|annual(?:ly)?|\bp\.?a\b\.?"
)
MONTHS = r"1[2-9]|2[0-4]|十[二三四五六七八]"
MONTHS_PAID = re.compile(
    rf"[*x×乘] ?(?P<times>{MONTHS}) ?(?:薪|个月|months?)?$"  # 15k*13
    rf"|·?(?<!\d)(?P<parts>{MONTHS}) ?薪$"  # 15k·13薪
)
RANGE = re.compile(r"(?=.*(?:[\d十百千万]|thousand|million))(.+?) ?(?:[-–—到至]|to) ?(.+)")
SCALE_UNIT = re.compile("[亿億万萬千]|(?<![a-z])[kwm](?![a-z])|thousand|million")
LABELS = re.compile(
    r"税前|工资|收入|薪资|薪水|五险一金|社保|公积金|[是为的吧:]|[.。]$"
    r"|\b(?:gross|pre-?tax|before tax|salary|income|of|is)\b"
)
# These hedges are ignored: the stated amount is close enough, and the report repeats it.
HEDGES = re.compile(
    r"大约|大概|差不多|左右|上下|出头|将近|接近|不到|多一?点(?=$| )|[约近~≈]|\+(?=$| )|-?ish\b"
    r"|\b(?:about|around|roughly|approx(?:imately)?|nearly|almost|just (?:over|under)|or so)\b"
)
# 三十多万, over 250k
LOWER_BOUND = re.compile(
    rf"(?<=[\d十百千万kw])[多几来余](?![\d{CHINESE_DIGITS}])|以上|超过|\b(?:over|more than)\b"
)
ZERO = re.compile(r"无|没有?|暂无|不扣|无扣除|none|no|nil|null|nothing|n/a|no deductions?")
AFTER_TAX = re.compile(r"税后|到手|实[发领]|after[ -]tax|\bnet\b|take[ -]home")

INVALID_AMOUNT = Text(
    "{name} must be an amount in yuan from 0 to a trillion, such as 200000, 200k or 20万, "
    "not {text!r}.",
    "{name} 应是 0 到一万亿之间的人民币金额，例如 200000、200k 或 20万，而不是“{text}”。",
)
AMBIGUOUS_AMOUNT = Text(
    "{name} {text!r} has two readings. Is it {first:,} or {second:,} yuan a year?",
    "{name}“{text}”有两种理解。是每年 {first:,} 元，还是 {second:,} 元？",
)
PRE_TAX_REQUIRED = Text(
    "{name} {text!r} is what is left after tax. What is the amount before tax?",
    "{name}“{text}”是税后金额。请问税前是多少？",
)


def parse_annual_income(value: float | str, name: str = "income") -> Decimal:
    """Parse `value` into yuan per year.

    Raises ToolError, which names the parameter `name`, if `value` is not a pre-tax amount in yuan.
    The error has choices if `value` is ambiguous.
    """
    text = str(value)[: MAX_INPUT_CHARS + 1]
    phrase = unicodedata.normalize("NFKC", text).lower().translate(TO_SIMPLIFIED).strip()
    if AFTER_TAX.search(phrase):
        raise ToolError(PRE_TAX_REQUIRED, name=name, text=text)
    min_literal = MIN_LITERAL_DEDUCTION if name == "deductions" else MIN_LITERAL_INCOME
    candidates: list[Decimal] = []
    with suppress(ValueError):
        if len(text) <= MAX_INPUT_CHARS:
            candidates = _parse_annual_candidates(phrase, min_literal)
    match [round_to_fen(candidate) for candidate in candidates if max(candidates) <= MAX_YUAN]:
        case [amount]:
            return amount
        case [first, second]:
            error = ToolError(AMBIGUOUS_AMOUNT, name=name, text=text, first=first, second=second)
            raise error.offering(map(str, (first, second)))
    raise ToolError(INVALID_AMOUNT, name=name, text=text[:MAX_INPUT_CHARS])


def round_to_fen(amount: Decimal) -> Decimal:
    """Round `amount` to 0.01 yuan. An integral result has no decimal places."""
    rounded = amount.quantize(Decimal("0.01"), ROUND_HALF_UP)
    return Decimal(int(rounded)) if rounded == int(rounded) else rounded


def _parse_annual_candidates(phrase: str, min_literal: int) -> list[Decimal]:
    """Return the annual amount, or two if `phrase` is ambiguous. Raise ValueError if invalid.

    An amount below `min_literal` that has a period but no unit is ambiguous.
    """
    if ZERO.fullmatch(phrase):
        return [Decimal(0)]
    paid = MONTHS_PAID.search(phrase)
    phrase, is_monthly = MONTHLY.subn(" ", phrase[: paid.start()] if paid else phrase)
    phrase, is_yearly = YEARLY.subn(" ", phrase)
    if is_monthly and is_yearly and not paid:
        raise ValueError(f"{phrase!r} is both monthly and yearly")
    phrase = re.sub(r"(?<=[\dkw万千]) ?~", "-", phrase)  # An infix ~ is a range, not a hedge.
    phrase = HEDGES.sub(" ", LABELS.sub(" ", phrase)).strip(" ,")
    month_count = parse_amount(paid["times"] or paid["parts"]) if paid else 12 if is_monthly else 1
    if paid and paid["parts"] and is_yearly and not is_monthly:
        month_count = 1  # 年薪30万，13薪 is 30万 in 13 installments.
    if not paid and (pair := re.fullmatch(r"(.+?) +(1[2-9])", phrase)):
        amount = parse_amount(pair[1])  # 15000 13 is 13 months' pay, or a typo.
        return [amount * int(pair[2]), amount * month_count]
    amounts = _parse_amount_candidates(phrase)
    has_unit = SCALE_UNIT.search(phrase) or CURRENCY.search(phrase)
    has_period = is_monthly or is_yearly
    if (has_period or paid) and not has_unit and 0 < max(amounts) < min_literal:
        amounts = _apply_omitted_units(amounts, month_count > 1, min_literal)
    elif paid and paid["parts"] and not has_period and amounts[-1] >= LARGE_MONTHLY_YUAN:
        return [amounts[0], amounts[-1] * month_count]  # 30万 13薪 is yearly or monthly.
    return [amount * month_count for amount in amounts]


def _apply_omitted_units(
    amounts: list[Decimal], is_monthly: bool, min_literal: int
) -> list[Decimal]:
    """Return two plausible values for `amounts`, which were written without 万 or 千."""
    if len(amounts) > 1:  # 年薪20-30, 月薪15-20, 月薪1.5-2
        scale = 1000 if is_monthly and max(amounts) > 5 else 10_000
        return [amount * scale for amount in amounts]
    scales = (1000, 1) if is_monthly and amounts[0] >= min_literal / 10 else (10_000, 1000)
    return [amounts[0] * scale for scale in scales]


def _parse_amount_candidates(phrase: str) -> list[Decimal]:
    """Return the amount in `phrase`, or two candidates for 20-30万, 三十多万 and 200.000."""
    try:
        return [parse_amount(phrase)]
    except AmbiguousAmountError as error:
        return list(error.candidates)
    except ValueError:
        if bounds := RANGE.fullmatch(phrase):
            return _parse_range(bounds[1], bounds[2])
        if not LOWER_BOUND.search(phrase):
            raise
    minimum = parse_amount(LOWER_BOUND.sub(" ", phrase))
    digits = str(int(minimum))
    precision = 10 ** (len(digits) - len(digits.rstrip("0")))
    return [minimum, minimum + Decimal(precision) / 2]


def _parse_range(low_text: str, high_text: str) -> list[Decimal]:
    """Return both bounds of a range. Raise ValueError unless they ascend.

    A lower bound without a unit takes the largest one that keeps it below the upper bound: 万 in
    20-30万, 千 in 8-1万, and none in 8000-1万.
    """
    low, high = parse_amount(low_text), parse_amount(high_text)
    scales = [1]
    if not SCALE_UNIT.search(low_text) and (units := SCALE_UNIT.findall(high_text)):
        scales += [1000, *(int(parse_amount(f"1{unit}")) for unit in units)]
    return [max(low * scale for scale in scales if low * scale < high), high]
