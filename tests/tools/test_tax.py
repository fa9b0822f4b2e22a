"""Tests for the calculate_tax tool and its income parser."""

import asyncio
from decimal import Decimal

import cn2an
import pytest
from hypothesis import given
from hypothesis import strategies as st

from weatherkit.errors import ToolError
from weatherkit.tools import calculate_tax
from weatherkit.tools.pay import parse_annual_income
from weatherkit.tools.tax import compute_tax


def run_calculate_tax(*arguments, **keyword_arguments):
    result = asyncio.run(calculate_tax(*arguments, **keyword_arguments))
    return result.get("report") or f"error: {result['error_message']}"


@pytest.mark.parametrize(
    ("income", "deductions", "expected"),
    [
        (0, 0, 0),
        (50_000, 0, 0),
        (70_000, 20_000, 0),
        (70_000, 0, 300),
        (78_500, 0, 555),
        (97_000, 0, 1_180),
        (115_500, 0, 3_030),
        (200_000, 44_000, 7_080),
        (224_000, 44_000, 9_480),
        (360_000, 60_000, 31_080),
        (400_000, 0, 53_080),
        (600_000, 0, 109_080),
        (1_000_000, 0, 243_080),
        (2_000_000, 0, 691_080),
    ],
)
def test_tax_matches_worked_examples(income, deductions, expected):
    assert f"**{expected:,} yuan**" in run_calculate_tax(income, deductions=deductions)


@given(st.decimals(0, 3_000_000, places=2))
def test_quick_deduction_equals_sum_over_brackets(taxable):
    bounds = [0, 36_000, 144_000, 300_000, 420_000, 660_000, 960_000, 10**9]
    slices = zip(bounds, bounds[1:], [3, 10, 20, 25, 30, 35, 45], strict=False)
    total = sum(
        max(min(taxable, high) - low, 0) * Decimal(rate) / 100 for low, high, rate in slices
    )
    assert abs(compute_tax(taxable)[0] - total) <= Decimal("0.005")


def test_report_includes_calculation():
    report = run_calculate_tax(204_000, "Shanghai")
    for fact in ("2026", "144,000", "Bracket 2 of 7: 10%", "5.82%", "every mainland", "Assumed"):
        assert fact in report


@pytest.mark.parametrize(
    "income",
    [
        *("24万", "240,000", "240k", "24W", "¥240,000元", "二十四万", "２４萬", "24,0000"),
        *("0.24 million", "RMB 240 000", "年薪24万", "月薪2万", "20k per month", 240_000.0),
        *("月薪：2万", "税前24万", "24万左右", "20k/mo", "about 240k a year", "240k p.a.", "2w/月"),
        *("16k*15薪", "15k x 16", "月薪1w5，十六薪", "一点五万×16", "年薪 20k*12", "2万·12薪"),
        *("two hundred and forty thousand", "年薪24万，13薪", "年薪24w+", "二十四万出头"),
        *(
            "大概二十四万吧",
            "不到24万",
            "将近24万",
            "月薪2万+",
            "240k-ish",
            "just over 240k",
            "20k pm",
        ),
    ],
)
def test_equivalent_incomes_give_same_tax(income):
    assert "**19,080 " in run_calculate_tax(income)


@pytest.mark.parametrize(
    ("income", "yuan"),
    [("年薪百万", 1_000_000), ("a million", 1_000_000), ("half a million", 500_000)],
)
def test_amount_without_leading_numeral(income, yuan):
    assert parse_annual_income(income) == yuan


@pytest.mark.parametrize(
    ("income", "yuan"), [("月薪15k5", 186_000), ("月薪1万5k", 180_000), ("年薪120元", 120)]
)
def test_income_with_explicit_units(income, yuan):
    assert parse_annual_income(income) == yuan


def format_amounts(yuan):
    return st.sampled_from(
        [f"{yuan}", f"{yuan / 1000:g}k", f"{yuan / 10_000:g}万", cn2an.an2cn(yuan)]
    )


@given(st.lists(st.integers(10, 999), min_size=2, max_size=2, unique=True), st.data())
def test_monthly_range_round_trip(hundreds, data):
    bounds = [100 * count for count in sorted(hundreds)]
    low, high = (data.draw(format_amounts(yuan)) for yuan in bounds)
    assert parse_annual_income(f"月薪{low}") == 12 * bounds[0]
    with pytest.raises(ToolError) as error:
        parse_annual_income(f"月薪{low}-{high}")
    assert error.value.choices == tuple(str(12 * yuan) for yuan in bounds)


def test_small_monthly_deduction_is_literal():
    assert parse_annual_income("每月400", "deductions") == 4800


def test_deductions_accept_label():
    assert "其他扣除 24,000" in run_calculate_tax(240_000, deductions="五险一金每月2000")


@pytest.mark.parametrize("deductions", ["无", "", " ", None, "没有", "none", "N/A", "0元"])
def test_words_for_no_deductions_parse_as_zero(deductions):
    assert "**19,080 " in run_calculate_tax(240_000, deductions=deductions)


@pytest.mark.parametrize(
    ("income", "choices"),
    [
        ("200.000", ["200000", "200"]),
        ("月薪 15.500", ["186000", "186"]),
        ("月薪 15000 13", ["195000", "180000"]),
        ("2万 13", ["260000", "20000"]),
        ("20-30万", ["200000", "300000"]),
        ("30万 13薪", ["300000", "3900000"]),
        ("年薪30", ["300000", "30000"]),
        ("年薪120", ["1200000", "120000"]),
        ("年薪一百二", ["1200000", "120000"]),
        ("120 a year", ["1200000", "120000"]),
        ("月薪120", ["1440000", "1440"]),
        ("15*13", ["1950000", "195000"]),
        ("年薪20-30", ["200000", "300000"]),
        ("年薪30多", ["300000", "350000"]),
        ("月薪8000-1万", ["96000", "120000"]),
        ("月薪8-1万", ["96000", "120000"]),
        ("月薪8k-1w2", ["96000", "144000"]),
        ("15-20k*13薪", ["195000", "260000"]),
        ("二十到三十万", ["200000", "300000"]),
        ("三十多万", ["300000", "350000"]),
        ("十几万", ["100000", "150000"]),
        ("月薪八千多", ["96000", "102000"]),
        ("over 250k", ["250000", "255000"]),
    ],
)
def test_ambiguous_amount_offers_valid_choices(income, choices):
    assert asyncio.run(calculate_tax(income))["choices"] == choices
    for choice in choices:
        assert f"(income {int(choice):,}," in run_calculate_tax(choice)


@pytest.mark.parametrize("income", ["税后30万", "到手2万/月", "300k after tax"])
def test_after_tax_income_is_rejected(income):
    assert "税前是多少" in run_calculate_tax(income) or "amount before tax" in run_calculate_tax(
        income
    )


@pytest.mark.parametrize(
    "income",
    [
        -1,
        "15000 130",
        "三四万",
        "半年10万",
        "500/day",
        "",
        "a lot",
        "$200k",
        "20万美元",
        "1,5",
        "nan",
        1e30,
        "十万万",
        "30多5万",
        "30万-20万",
        "2万十一个月",
    ],
)
def test_invalid_amount_is_rejected(income):
    assert run_calculate_tax(income).startswith("error: income")


@pytest.mark.parametrize("region", ["北京", "广东", "China", "中国大陆", "Shenzhen", "吉林", None])
def test_mainland_regions_have_same_tax(region):
    assert "**11,480 " in run_calculate_tax(200_000, region)


@pytest.mark.parametrize("region", ["Hong Kong", "澳门", "台北", "Taiwan", "USA", "Springfield"])
def test_non_mainland_region_is_rejected(region):
    assert run_calculate_tax(200_000, region).startswith("error")


@given(st.text() | st.text("0159.,万千亿十二两kw元-") | st.floats())
def test_arbitrary_income_returns_result_or_error(income):
    answer = run_calculate_tax(income)
    assert answer.startswith("error: income") or ("2026" in answer and "**-" not in answer)


@pytest.mark.parametrize("income", ["每個月2萬", "一個月兩萬", "稅前24萬", "月均2万", "大約24萬"])
def test_traditional_and_average_incomes_are_parsed(income):
    assert parse_annual_income(income) == 240_000


@pytest.mark.parametrize("income", ["稅後20萬", "實領5萬", "实发2万"])
def test_net_income_asks_for_gross_income(income):
    with pytest.raises(ToolError, match="before tax"):
        parse_annual_income(income)


def test_two_digit_monthly_deduction_offers_its_literal_value():
    with pytest.raises(ToolError) as error:
        parse_annual_income("每月50", "deductions")
    assert "600" in error.value.choices
