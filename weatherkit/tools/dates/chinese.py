"""Rewrite rules for Chinese: word segmentation before the lexer, and word order after it."""

import re

from weatherkit.tools.dates.patterns import (
    DAY_PART,
    DURATION,
    SEGMENT,
    RewriteRules,
    expand_year,
    get_month_name,
)

TO_SIMPLIFIED = str.maketrans(
    "後現這週禮號來兩幾個點時間裡裏當會兒內過氣預報鐘從與黃實馬聽尋晝農曆歷陰陽舊臘節慶聖誕勞動婦"
    "親師樹萬復軍國雙長頭還嗎約於數開驚蟄穀滿種處剛轉將獨諸難賽燈齋爾陣遲晩",
    "后现这周礼号来两几个点时间里里当会儿内过气预报钟从与黄实马听寻昼农历历阴阳旧腊节庆圣诞劳动妇"
    "亲师树万复军国双长头还吗约于数开惊蛰谷满种处刚转将独诸难赛灯斋尔阵迟晚",
)

ITEM_START = r"(?:^|(?<=,)) ?再?"
OFFSET = r"([一两二三四五六七几\d]+[天周])"

# Segmentation. Chinese has no spaces, so a longest match could consume part of the next word.

WEATHER_WORDS: RewriteRules = {
    # 日 is a unit in 七日天气 and 15日预报; elsewhere it ends a date.
    r"^([三五七十]|十五)日(?=$|天气|预报)|^(\d+)日(?=(?:天气)?预报)": r"\1\2天",
    r"天气|预报|(?<=[今明后昨]天)一天(?![前后之以])": "",  # 明天一天 is 明天
    r"星期|礼拜": "周",
    r"(?<=月)头$": "初",
    r"两月": "两个月",  # February is 二月.
}
# Cantonese counts days with 日, which would otherwise be read as a day of the month.
DAY_COUNTS: RewriteRules = {
    r"呢(?=[两三四五六七几][日天晚])": "这",
    r"过多": "过",
    r"(?<=[两几])日": "天",  # The second of the month is 二日.
    r"((?:^[过迟早这]|[嚟来][緊紧]|起|开始)[三四五六七八九十3-9])日$": r"\1天",
    r"(?<![月周十廿\d])([二三四五六七八九2-9])日(?=[一两二三四五六七八1-8][夜晚])": r"\1天",
}
# An offset from the previous list item: 晚一天, 提前两天, 后面那天
FOLLOW_UP_OFFSETS: RewriteRules = {
    rf"{ITEM_START}(?:晚|迟|推迟|推后|延后|顺延|往后[推挪]){OFFSET}": r"\1之后",
    rf"{ITEM_START}(?:早|提前|提早|往前[推挪]){OFFSET}": r"\1之前",
    rf"{ITEM_START}(?:后面|后边|之后|往后|接下来)的?那一?天": "次日",
    rf"{ITEM_START}(?:前面|前边|之前|往前)的?那一?天": "上一天",
}
WEEK_PHRASES: RewriteRules = {
    r"(?<=周)中(?![午秋])": "中旬",  # 周中 and 下周初 are parsed like 月中 and 下月初.
    r"(?<=周)初(?![一二三四五六七八九十\d])": "上旬",
    r"(?<=周)([上下前后]半)周": r"\1月",  # 下周上半周 is parsed like 下月上半月
    # 周六日, 周一三五, 周一到三
    r"(?<=周[一二三四五六])(?:[到至和或、]?[二三四五六日])+(?![点时天号月十个间出落])": (
        lambda match: re.sub("(?=[二三四五六日])", "周", match[0])
    ),
}
TIME_CONTRACTIONS: RewriteRules = {
    r"(?<![今明昨])晚一?点(?!半)": "稍后",  # but 今晚一点 is a time
    r"([明昨听寻琴噚擒]|^[前后])(?=[早晚夜晨朝])": r"\1日",  # 明早, 前晚
    r"(?<![周十])([三四五六七八])([四五六七八九])(?=点)": r"\1到\2",  # 七八点
}
HOLIDAY_NUMERALS: RewriteRules = {
    r"^年(?=初[一二三四五六七八九十])": "大年",
    # These dates are lunar unless they end in 号.
    r"(?<![年历十])(二月二|三月三|七月七|九月九)(?![十日号到至])": r"农历\1",
    r"(?<![年历])八月十五(?![日号到至])": "中秋",
    # 十一 is National Day unless it is a count or part of a date.
    r"(?<![月初二三周双到至])十一(?:国庆)?(?![月号日点时天个周年分小到至\-])": "国庆",
}
SEGMENTATION_RULES = (
    WEATHER_WORDS,
    DAY_COUNTS,
    FOLLOW_UP_OFFSETS,
    WEEK_PHRASES,
    TIME_CONTRACTIONS,
    HOLIDAY_NUMERALS,
)


def _format_duration(match: re.Match[str]) -> str:
    """Rewrite a matched count of 日 or 月 to the tokens "3 day" or "3 month"."""
    return f"{match[1]} {'day' if match[2] == '日' else 'month'}"


# Word order. These rules consume the Chinese tokens that the lexer leaves in its output.

PARTICLES: RewriteRules = {
    r"(?<=[A-Z]) 期间": " break",  # 国庆期间
    r"期间|再": "",
}
UNITS: RewriteRules = {
    r"(\d+) half (?=hour)": r"\1.5 ",  # 一个半小时
    r"half (?:month|月)": "15 day",
    # 日 and 月 are units in 三日后 and 前两月. 年 is a unit unless it follows a year number.
    r"\b(\d+|few) (日)(?= [前后内]$| [前后] today)": _format_duration,
    r"^((?:coming|past|前|后) (?:\d+|few)|(?:next|last|this) (?:\d+(?= 日)|few)) ([日月])$": (
        _format_duration  # 这个12月 is this December.
    ),
    # 2027年, 98年, 98年7月
    r"\b(\d{4}|0\d|^\d\d(?= 年$)|\d\d(?= 年 (?:\d+ 月|lunar|[A-Z]))) 年": lambda match: str(
        expand_year(match[1])
    ),
    r"(?:(?<=\d )|(?<=last )|(?<=next ))年": "year",
}
BEFORE_AND_AFTER: RewriteRules = {
    # After a comma, 前 and 后 are relative to the previous list item: 周五, 前一天
    rf"(?<=, )(?:[后过] ({DURATION})|({DURATION}) 后)": r"\1\2 after",
    rf"(?<=, )(?:前 ({DURATION})|({DURATION}) 前)": r"\1\2 before",
    r"^([^,]*)(?:后 1 day|1 day after)\b": r"1 day after \1",  # 春节后一天
    r"^([^,]+) 前 1 day\b": r"1 day before \1",  # 春节前一天
    # Before a duration they denote a range (前三天), and after it a single date (三天前).
    r"^后$": "next few day",
    rf"^前 (?=(?:\d+ to )?{DURATION})": "past ",
    r"^后 ((?:\d+|few) day)$": r"\1 starting tomorrow",
    rf"^(?:后|this) (?=(?:\d+ to )?{DURATION})": "next ",
    rf"^过 (?=half|(?:\d+ to )?{DURATION})": "in ",
    rf"(half hour|(?:\d+ to )?{DURATION}) 后": r"in \1",
    rf"(half hour|{DURATION}) 前": r"\1 ago",
    r"(\d+ 点.*|noon) 后$": r"after \1",  # 8点以后
    r"(\d+ 点.*|noon) 前$": r"before \1",
    r"^(.+) 前$": r"before \1",  # 周五之前
}
RANGES: RewriteRules = {
    r"内$": "",
    rf"^(?:from )?(.+) starting (?:coming )?({DURATION})$": r"\2 starting \1",  # 从明天起三天
    r"^(?:from )?(.+) and (.+) between$": r"\1 to \2",  # 周一和周三之间
}
# 下个月初, 月底, 三月中旬
PERIOD_SEGMENTS: RewriteRules = {
    r"\b(this|next|last) 月": r"\1 month",
    r"(?:(?<=月 )|(?<=month ))初(?! \d)": "early 旬",
    r"^月": "this month",  # 月底
    rf"^(?=(?:{SEGMENT}) 旬)": "this month ",
    rf"^week (?=(?:{SEGMENT}) 旬)": "this week ",
    rf"^(.+) ({SEGMENT}) 旬$": r"\2 \1",
}
CALENDAR_DATES: RewriteRules = {
    # 初 makes a date lunar: 三月初三
    r"(?:(\d+ 月) |年 )?初 (\d+)(?: [日号])?": r"lunar \1 \2 号",
    r"(?<=lunar )((?:\d{4} |\w+ year )?)lunar": r"\1",
    r"(\d+) 月": lambda match: get_month_name(match[1]),
    r"(\d+)(?=(?:(?: to | and | , |-)\d+)+ [日号])|(\d+) [日号]": r"\1\2th",  # 8-10号
    # 十月第一个星期一
    r"(?:第 (\d+)|final) (?:week (?=\w+day|weekend))?": lambda match: f"#{match[1] or 'last'} ",
}
OVERNIGHT_RANGES: RewriteRules = {
    # 2点到明天4点 starts today.
    rf"^(?:from )?((?:{DAY_PART} )?\d+ 点[^a-z]*(?:to |-)(?=tomorrow))": r"today \1",
}
WORD_ORDER_RULES = (
    PARTICLES,
    UNITS,
    BEFORE_AND_AFTER,
    RANGES,
    PERIOD_SEGMENTS,
    CALENDAR_DATES,
    OVERNIGHT_RANGES,
)
