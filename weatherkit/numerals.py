"""Parse numbers in English and Chinese: 200,000, 200k, 20万, 十八万五, twenty-one."""

import re
import unicodedata
from contextlib import suppress
from decimal import Decimal
from itertools import groupby

CHINESE_DIGITS = "零〇一二两兩三四五六七八九"
CHINESE_NUMERALS = f"{CHINESE_DIGITS}十廿百千万亿"
TO_ASCII_DIGITS = str.maketrans(CHINESE_DIGITS, "0012223456789")
TO_SIMPLIFIED = str.maketrans("萬億點", "万亿点")
CHINESE_NUMBER = re.compile(rf"(?<![\d.])[\d.]*[{CHINESE_NUMERALS}][\d{CHINESE_NUMERALS}]*")
MAX_NUMBER_CHARS = 100

# Each cardinal, followed by its ordinal
UNDER_20 = """one first two second three third four fourth five fifth six sixth seven seventh
    eight eighth nine ninth ten tenth eleven eleventh twelve twelfth thirteen thirteenth
    fourteen fourteenth fifteen fifteenth sixteen sixteenth seventeen seventeenth
    eighteen eighteenth nineteen nineteenth"""
TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
ORDINALS = {word: value for value, word in enumerate(UNDER_20.split()[1::2], 1)}
ORDINALS |= {"twentieth": 20, "thirtieth": 30}
SMALL_NUMBERS = {word: value for value, word in enumerate(["zero", *UNDER_20.split()[::2]])}
SMALL_NUMBERS |= ORDINALS | {word: 10 * value for value, word in enumerate(TENS, 2)}
MULTIPLIERS = ("hundred", "thousand", "million")
NUMBER_WORDS = {*SMALL_NUMBERS, *MULTIPLIERS}
ONES = "|".join(word for word, value in SMALL_NUMBERS.items() if 0 < value < 10)
UNDER_100 = rf"(?:(?:{'|'.join(TENS)})[- ](?:{ONES})|{'|'.join(SMALL_NUMBERS)})\b"
ENGLISH_NUMBER = rf"\b{UNDER_100}(?: (?:{'|'.join(MULTIPLIERS)})\b(?:(?: and)? {UNDER_100})?)*"

# The units of a scaled number, in descending order. "m" is a million.
UNITS = {
    "亿": 10**8,
    "m": 10**6,
    "万": 10**4,
    "w": 10**4,
    "千": 1000,
    "k": 1000,
    "百": 100,
    "十": 10,
}
UNIT_SPELLINGS = {"hundred": "百", "thousand": "千", "million": "m", "廿": "二十"}
UNIT = f"[{''.join(UNITS)}]"
# Commas must separate groups of three or of four digits, because "1,5" can mean 1.5.
DECIMAL_NUMBER = re.compile(r"(?:\d{1,3}(?:,\d{3})+|\d{1,4}(?:,\d{4})+|\d+)(?:\.\d+)?")
CURRENCY = re.compile(r"人民币|[元块塊圆¥]钱?|rmb|cny|yuan")


class AmbiguousAmountError(ValueError):
    """The text has several values: 200.000 is 200 or 200,000, depending on the locale."""

    def __init__(self, *candidates: Decimal) -> None:
        super().__init__(f"the amount is one of {', '.join(map(str, candidates))}")
        self.candidates = candidates


def parse_amount(text: str) -> Decimal:
    """Parse all of `text` as one amount in yuan.

    Raises ValueError for any other text, including another currency or more than 100 characters.
    """
    if len(text) > MAX_NUMBER_CHARS:
        raise ValueError(f"text has {len(text)} characters; the limit is {MAX_NUMBER_CHARS}")
    number = unicodedata.normalize("NFKC", text).lower().translate(TO_SIMPLIFIED)
    number = CURRENCY.sub(" ", number).strip().replace("half a million", "500000")
    number = re.sub(
        r"^a(?= [htm])", "one", re.sub("^(?=[百千]万)", "一", number)
    )  # a million, 百万
    if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", number):
        raise AmbiguousAmountError(Decimal(number.replace(".", "")), Decimal(number))
    if re.fullmatch(r"[1-9]\d{0,2}([ .'])\d{3}(\1\d{3})*", number):
        number = re.sub(r"\D", "", number)
    number = re.sub(f"^[{CHINESE_DIGITS}]{{3,}}$", _convert_chinese_number, number)
    number = re.sub(rf"(.+)点([\d{CHINESE_DIGITS}]+)", _convert_decimal, number)
    number = _replace_unit_spellings(re.sub(ENGLISH_NUMBER, _convert_english_number, number))
    # A space can precede a unit, or a further term: "1万 5千" is one number, but "2万 13" is two.
    number = re.sub(rf" +(?={UNIT})|(?<={UNIT}) +(?=\d+ ?{UNIT})", "", number)
    try:
        return _evaluate_number(number)
    except ValueError:
        raise ValueError(f"text {text!r} is not an amount in yuan") from None


def convert_numerals_to_digits(text: str) -> str:
    """Replace the numerals in `text` by digits: 三点十五 -> 3点15, twenty-first -> 21th."""
    text = CHINESE_NUMBER.sub(_convert_chinese_number, text)
    return re.sub(ENGLISH_NUMBER, _convert_english_number, text)


def _evaluate_number(number: str) -> Decimal:
    """Evaluate `number` as coefficient * largest unit + remainder, or raise ValueError."""
    unit = next((unit for unit in UNITS if unit in number), None)
    if unit is None:
        digits = number.translate(TO_ASCII_DIGITS)
        # Chinese digits are not positional: 三四万 is a range.
        is_digit_run = re.search(r"[一二两兩三四五六七八九].|[^零〇][^\d.,]", number.lstrip("零〇"))
        if is_digit_run or not DECIMAL_NUMBER.fullmatch(digits):
            raise ValueError(f"{number!r} is not a number")
        return Decimal(digits.replace(",", ""))
    head, tail = number.split(unit)  # A repeated unit raises ValueError.
    if unit == "十" and not head.strip("零"):
        head = "1"
    scale, coefficient = UNITS[unit], _evaluate_number(head)
    remainder = _evaluate_remainder(tail, scale) if tail else 0
    is_overlapping = remainder >= scale or (tail and (coefficient % 1 or not coefficient))
    if is_overlapping or (scale <= 100 and coefficient >= scale) or re.search("[kwm]", head):
        raise ValueError(f"the terms of {number!r} do not form one number")
    return coefficient * scale + remainder


def _evaluate_remainder(tail: str, scale: int) -> Decimal:
    """Evaluate the text that follows a unit of size `scale`, or raise ValueError."""
    value = _evaluate_number(tail)
    if tail.startswith(("零", "〇")) or re.search(UNIT, tail):
        return value
    if len(tail) == 1 and scale != UNITS["m"]:  # 1万5 and 15k5 omit a unit, but 5m2 is an area.
        return value * scale / 10
    if len(tail) < min(3, len(str(scale)) - 1) or not tail.isdecimal():
        raise ValueError(f"the place value of {tail!r} is ambiguous")  # 1万25, 15k13
    return value


def _replace_unit_spellings(text: str) -> str:
    """Replace each key of UNIT_SPELLINGS in `text` with its value."""
    return re.sub("|".join(UNIT_SPELLINGS), lambda match: UNIT_SPELLINGS[match[0]], text)


def _format_number(number: str, default: str) -> str:
    """Return the value of `number` in digits, or `default` if it is not a valid number."""
    with suppress(ValueError):
        if len(number) <= MAX_NUMBER_CHARS:
            return f"{_evaluate_number(_replace_unit_spellings(number)).normalize():f}"
    return default


def _convert_decimal(match: re.Match[str]) -> str:
    """Return a matched Chinese decimal in digits: 三点五 -> 3.5."""
    return f"{convert_numerals_to_digits(match[1])}.{match[2].translate(TO_ASCII_DIGITS)}"


def _convert_chinese_number(match: re.Match[str]) -> str:
    """Return a matched Chinese number in digits, or unchanged if it is a range or invalid."""
    digits = match[0].translate(TO_ASCII_DIGITS)
    if not digits.isdecimal():
        return _format_number(match[0], default=match[0])
    # 九八年 is a year and 零五 is 05, but 三五天 is three to five days.
    is_year = match.string[match.end() :].lstrip().startswith("年")
    is_range = len(digits) == 2 and digits[0] != "0" and not is_year
    return match[0] if is_range or re.search(r"\d", match[0]) else digits


def _convert_english_number(match: re.Match[str]) -> str:
    """Return a matched English number in digits, with "th" for an ordinal."""
    words = re.split(r"(?: and)?[- ]", match[0])
    # 零 marks a term as literal: "two thousand and four" is 2千零4, whereas 2千4 is 2400.
    number = "".join(
        f"零{sum(SMALL_NUMBERS[word] for word in group)}" if is_small else "".join(group)
        for is_small, group in groupby(words, SMALL_NUMBERS.__contains__)
    )
    digits = _format_number(number, default="")
    return digits + ("th" if words[-1] in ORDINALS else "") if digits else match[0]
