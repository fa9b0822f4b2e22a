"""Mainland China's annual tax on a resident's comprehensive income."""

import re
from decimal import Decimal
from typing import NamedTuple

from weatherkit.errors import ToolError
from weatherkit.language import Text
from weatherkit.places import look_up
from weatherkit.tools.pay import parse_annual_income, round_to_fen


class Bracket(NamedTuple):
    """One row of the progressive rate table."""

    lower_bound: int  # taxable yuan, exclusive
    percent: int
    quick_deduction: int  # tax = taxable income * rate - quick_deduction


# Individual Income Tax Law, articles 3 and 6.
RULES_YEAR = 2026
ALLOWANCE = 60_000
BRACKETS = (
    Bracket(0, 3, 0),
    Bracket(36_000, 10, 2_520),
    Bracket(144_000, 20, 16_920),
    Bracket(300_000, 25, 31_920),
    Bracket(420_000, 30, 52_920),
    Bracket(660_000, 35, 85_920),
    Bracket(960_000, 45, 181_920),
)

MAINLAND = re.compile(
    r"(中国|中國)?(大陆|大陸|内地|內地|国内|全国)|(china )?mainland( china)?|prc|cn", re.I
)

REPORT = Text(
    "Income tax in mainland China, by the rules of {year}: **{tax:,} yuan** a year, "
    "an effective rate of {effective:.2%}.\n"
    "- Taxable income: {taxable:,} yuan (income {income:,}, less the allowance of {allowance:,} "
    "and deductions of {deductions:,})\n"
    "- Bracket {number} of 7: {percent}%, with a quick deduction of {quick_deduction:,} yuan\n"
    "- The rates are the same in every mainland region{region}.\n"
    "- Assumed: a resident's wages for a full year, no separately taxed bonus, and no social "
    "insurance or special deductions beyond those above.",
    "按 {year} 年规则，中国内地综合所得个人所得税为每年 **{tax:,} 元**，"
    "实际税率 {effective:.2%}。\n"
    "- 应纳税所得额：{taxable:,} 元（年收入 {income:,}，减去基本减除费用 {allowance:,} "
    "和其他扣除 {deductions:,}）\n"
    "- 适用第 {number} 级（共 7 级）：税率 {percent}%，速算扣除数 {quick_deduction:,} 元\n"
    "- 内地各地区税率相同{region}。\n"
    "- 假设：居民个人全年工资薪金，没有单独计税的奖金，除上述扣除外没有其他社保或专项附加扣除。",
)
REGION_SUFFIX = Text(", including {place}", "，{place}也不例外")
NOT_MAINLAND = Text(
    "I can only work out mainland China's income tax, and {place} has a system of its own. "
    "Ask its tax office.",
    "我只能计算中国内地的个人所得税，{place}实行不同的税制，请咨询当地税务部门。",
)
UNKNOWN_REGION = Text(
    "I cannot tell whether {text!r} is in mainland China, the only place whose tax I know. "
    "Name its province, or leave the region out.",
    "无法确定“{text}”是否在中国内地，而我只能计算内地个税。请说明省份，或不填地区。",
)


def compute_tax(taxable: Decimal) -> tuple[Decimal, Bracket]:
    """Return the tax in yuan on the annual `taxable` income, and its bracket."""
    reached = (bracket for bracket in BRACKETS if taxable > bracket.lower_bound)
    bracket = max(reached, default=BRACKETS[0])
    return round_to_fen(taxable * bracket.percent / 100 - bracket.quick_deduction), bracket


def format_tax_report(income: float | str, region: str, deductions: float | str) -> str:
    """Return a report of the annual tax. Raise ToolError for an invalid amount or `region`."""
    place = _validate_region(region.strip())
    annual_income = parse_annual_income(income, "income")
    annual_deductions = parse_annual_income(deductions, "deductions")
    taxable = max(annual_income - ALLOWANCE - annual_deductions, Decimal(0))
    tax, bracket = compute_tax(taxable)
    return REPORT(
        year=RULES_YEAR,
        tax=tax,
        effective=tax / annual_income if annual_income else 0,
        taxable=round_to_fen(taxable),
        income=annual_income,
        allowance=ALLOWANCE,
        deductions=annual_deductions,
        number=BRACKETS.index(bracket) + 1,
        percent=bracket.percent,
        quick_deduction=bracket.quick_deduction,
        region=REGION_SUFFIX(place=place) if place else "",
    )


def _validate_region(region: str) -> str:
    """Return `region`, or "" for the whole mainland. Raise ToolError for any other place."""
    if not region or MAINLAND.fullmatch(region):
        return ""
    place = look_up(region)
    if not place:
        raise ToolError(UNKNOWN_REGION, text=region[:60])
    if place.country != "CN":
        raise ToolError(NOT_MAINLAND, place=region)
    return region
