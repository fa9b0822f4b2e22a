"""Tests for parsing numerals and amounts."""

from decimal import Decimal

import cn2an
import pytest
from hypothesis import given
from hypothesis import strategies as st

from weatherkit.numerals import convert_numerals_to_digits, parse_amount


@pytest.mark.parametrize(
    ("text", "digits"),
    [
        ("三点十五", "3点15"),
        ("二零零四年", "2004年"),
        ("九八年", "98年"),
        ("廿三", "23"),
        ("三五天", "三五天"),
        ("five thirty", "5 30"),
        ("forty-five", "45"),
        ("the twenty first", "the 21th"),
        ("two thousand and four", "2004"),
        ("someone often", "someone often"),
    ],
)
def test_numerals_convert_to_digits(text, digits):
    assert convert_numerals_to_digits(text) == digits


@pytest.mark.parametrize(
    ("text", "amount"),
    [
        ("1w5", "15000"),
        ("2k5", "2500"),
        ("15k5", "15500"),
        ("15千5", "15500"),
        ("1万5k", "15000"),
        ("1w2k5", "12500"),
        ("两万五k", "25000"),
        ("1万500", "10500"),
        ("1万零5", "10005"),
        ("一二零零", "1200"),
        ("1亿2", "120000000"),
        ("1.5千万", "15000000"),
        ("1 million 200 thousand", "1200000"),
        ("two thousand million", "2000000000"),
        ("1万 5千", "15000"),
        ("十二点五万", "125000"),
        ("1.200.000", "1200000"),
        ("1.234万", "12340"),
        ("19.99元", "19.99"),
        ("three million five hundred thousand", "3500000"),
    ],
)
def test_amount_parses_to_expected_value(text, amount):
    assert parse_amount(text) == Decimal(amount)


@pytest.mark.parametrize(
    "text",
    [
        *(
            "200.000",
            "15000 13",
            "2万 13",
            "15k13",
            "1 5",
            "five thirty",
            "3万k",
            "5k万",
            "1万25",
            "5m2",
        ),
        *(
            "1万50k",
            "1.5万5",
            "2 5千",
            "20万5万",
            "三四万",
            "1234,567",
            "five hundred five hundred",
        ),
    ],
)
def test_ambiguous_or_multiple_numbers_are_rejected(text):
    with pytest.raises(ValueError):
        parse_amount(text)


@given(st.integers(0, 10**9))
def test_integer_round_trip(number):
    for text in (f"{number}", f"{number:,}", f"{number:,}".replace(",", " "), cn2an.an2cn(number)):
        assert parse_amount(text) == number


@given(st.integers(1, 999), st.integers(1, 9), st.sampled_from("万w"), st.sampled_from("千k"))
def test_mixed_unit_round_trip(major, minor, ten_thousand, thousand):
    assert parse_amount(f"{major}{thousand}{minor}") == major * 1000 + minor * 100
    for tail in ("", thousand, "000"):
        assert parse_amount(f"{major}{ten_thousand}{minor}{tail}") == major * 10**4 + minor * 1000


@given(st.integers(10, 10**9))
def test_chinese_numeral_in_text_round_trip(number):
    assert convert_numerals_to_digits(f"共{cn2an.an2cn(number)}元") == f"共{number}元"


@pytest.mark.parametrize("character", "1一 点万")
def test_long_text_is_rejected_by_length(character):
    with pytest.raises(ValueError, match="10000 characters; the limit is 100"):
        parse_amount(character * 10_000)
