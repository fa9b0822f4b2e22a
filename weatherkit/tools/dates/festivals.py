"""The holidays that the lexer recognizes by name, and their date rules."""

from datetime import date

from weatherkit.tools.dates.calendars import (
    find_public_holiday,
    find_similar_holiday,
    make_holiday_token,
)

# English name without 's: (date rule, aliases). A rule is a phrase for `annual_dates`, or the code
# of the country whose calendar lists the holiday. The place's own calendar overrides either.
# The rule is empty for a name that each country uses for a day of its own.
FESTIVALS = {
    "new year day": ("january 1th", "new year|元旦|阳历新年|新年"),
    "new year eve": ("december 31th", "nye|跨年|跨年夜"),
    "epiphany": ("january 6th", "three king day"),
    "martin luther king jr day": ("US", "martin luther king day|mlk day|mlk|m.l.k. day"),
    "groundhog day": ("february 2th", "groundhog"),
    "valentine day": ("february 14th", "valentine|st valentine day|saint valentine day|情人节"),
    "washington birthday": ("US", "president day"),
    "women day": ("march 8th", "international women day|妇女节"),
    "saint patrick day": ("march 17th", "st patrick day|st. patrick day|st paddy day"),
    "april fool day": ("april 1th", "april fool|愚人节"),
    "earth day": ("april 22th", "地球日"),
    "mardi gras": ("47 day before easter", "shrove tuesday|pancake day|fat tuesday"),
    "ash wednesday": ("46 day before easter", ""),
    "palm sunday": ("7 day before easter", ""),
    "maundy thursday": ("3 day before easter", "holy thursday"),
    "good friday": ("2 day before easter", "耶稣受难日"),
    "holy saturday": ("1 day before easter", "easter saturday"),
    "easter sunday": ("easter", "easter|easter day|复活节"),
    "easter monday": ("1 day after easter", ""),
    "ascension day": ("39 day after easter", ""),
    "pentecost": ("49 day after easter", "whit sunday"),
    "may day": ("may 1th", "international worker day"),
    "labor day": ("", ""),
    "labour day": ("may 1th", "劳动节|国际劳动节"),
    "cinco de mayo": ("may 5th", ""),
    "mother day": ("may #2 sunday", "mothering sunday|母亲节"),
    "father day": ("june #3 sunday", "父亲节"),
    "children day": ("june 1th", "儿童节|国际儿童节"),
    "teacher day": ("september 10th", "教师节"),
    "memorial day": ("US", ""),
    "juneteenth": ("june 19th", ""),
    "australia day": ("january 26th", ""),
    "waitangi day": ("february 6th", ""),
    "anzac day": ("april 25th", ""),
    "victoria day": ("CA", ""),
    "canada day": ("july 1th", ""),
    "independence day": ("", "独立日"),
    "bastille day": ("july 14th", ""),
    "national day": ("", ""),
    "columbus day": ("US", "indigenous people day"),
    "halloween": ("october 31th", "万圣节|万圣夜|万圣节前夜"),
    "all saint day": ("november 1th", ""),
    "bonfire night": ("november 5th", "guy fawkes night|guy fawkes day"),
    "veteran day": ("november 11th", "remembrance day|armistice day"),
    "thanksgiving day": ("US", "thanksgiving|感恩节"),
    "black friday": ("1 day after november #4 thursday", "黑色星期五|黑色周五|黑五"),
    "cyber monday": ("4 day after november #4 thursday", ""),
    "christmas eve": ("1 day before CHRISTMAS_DAY", "xmas eve|平安夜|圣诞夜"),
    "christmas day": ("december 25th", "christmas|xmas|xmas day|圣诞|耶诞"),
    "orthodox christmas day": ("january 7th", "orthodox christmas"),
    "boxing day": ("december 26th", ""),
    "diwali": ("IN", "deepavali|排灯节"),
    "republic day": ("", ""),
    "pesach": ("IL", "passover"),
    "rosh hashanah": ("IL", ""),
    "yom kippur": ("IL", ""),
    "hanukkah": ("IL", "chanukah"),
    "holi": ("IN", ""),
    "eid al-fitr": ("IN", "开斋节"),
    "eid al-adha": ("IN", "古尔邦节|宰牲节"),
    "chinese new year": ("lunar january 1th", "chinese new year day|cny"),
    "chinese new year eve": ("1 day before lunar january 1th", ""),
    "lunar new year": (
        "lunar january 1th",
        "lunar new year day|spring festival|seollal|tet|春节|农历新年|过年|新春",
    ),
    "lunar new year eve": (
        "1 day before LUNAR_NEW_YEAR",
        "除夕|除夕夜|大年夜|年三十|大年三十|大年30",
    ),
    "lantern festival": ("lunar january 15th", "元宵|上元节"),
    "tomb sweeping day": ("清明", "tomb-sweeping day|qingming|qingming festival|清明"),
    "dragon boat festival": ("lunar may 5th", "端午"),
    "qixi festival": ("lunar july 7th", "qixi|七夕"),
    "ghost festival": ("lunar july 15th", "中元节|七月半"),
    "mid autumn festival": ("lunar august 15th", "mid-autumn festival|moon festival|中秋"),
    "double ninth festival": ("lunar september 9th", "重阳"),
    "laba festival": ("lunar december 8th", "腊八"),
    "winter solstice festival": ("冬至", "dongzhi|冬至"),
    "china national day": ("october 1th", "chinese national day|国庆"),
    "china women day": ("march 8th", "三八节|三八妇女节|女神节"),
    "china labor day": ("may 1th", "五一|五一劳动节"),
    "china children day": ("june 1th", "六一|六一儿童节"),
    "china youth day": ("may 4th", "青年节|五四|五四青年节"),
    "china arbor day": ("march 12th", "植树节"),
    "china army day": ("august 1th", "建军节|八一建军节"),
    "girl day": ("march 7th", "女生节"),
    "single day": ("november 11th", "光棍节|双十一|双11"),
}
# Rules for dates that `holidays` does not list. An empty rule means that the date varies by region.
# The code "" is for a phrase that is parsed before its place is known.
COUNTRY_RULES = {
    "labor day": {"": "US"},
    "labour day": {"AU": ""},
    "independence day": {"": "US", "KR": "august 15th"},
    "republic day": {"": "IN"},
    "national day": {"": "october 1th"},
    "china national day": {"TW": "october 10th"},
    "china youth day": {"TW": "march 29th"},
    "children day": {"HK": "april 4th"},
    "qixi festival": {"JP": "july 7th"},
    "mother day": {
        "AE BH EG IQ JO KW LB OM QA SA SY": "march 21th",
        "AR": "october #3 sunday",
        "ID": "december 22th",
        "NO": "february #2 sunday",
        "PL": "may 26th",
        "RU": "november #last sunday",
        "GB IE": "21 day before easter",
        "ES PT": "may #1 sunday",
        "FR SE": "may #last sunday",
        "MX": "may 10th",
    },
    "father day": {
        "AU NZ": "september #1 sunday",
        "BR": "august #2 sunday",
        "EE FI IS NO SE": "november #2 sunday",
        "PL": "june 23th",
        "DE": "39 day after easter",
        "ES IT PT": "march 19th",
        "TW": "august 8th",
    },
}
# Patterns for the normalized names under which some countries list the same holiday
LOCAL_NAME_PATTERNS = {
    "christmas day": r"(?:\w+ )?christmas(?: day| and .*)?",
    "lunar new year": "korean new year",
    "mid autumn festival": "chuseok",
    "labor day": r"(?!.*(?:party|memorial|state|thanksgiving)).*\b(?:labor|worker)\b.*",
    "children day": r"(?:national|.* and) children day",
    "independence day": r"(?!juneteenth|.*movement).*\bindependence\b.*",
    "republic day": r"(?:.* and|islamic) republic day",
}
# 雨水, 小雪 and 大雪 are excluded, because they are also weather conditions.
SOLAR_TERMS = (
    "立春|惊蛰|春分|清明|谷雨|立夏|小满|芒种|夏至|小暑|大暑"
    "|立秋|处暑|白露|秋分|寒露|霜降|立冬|冬至|小寒|大寒"
)
FESTIVAL_NAMES = {make_holiday_token(name): name for name in FESTIVALS}


def build_festival_lexicon() -> dict[str, str]:
    """Map each name to its canonical token: a holiday token, or a solar term."""
    lexicon = {term: term for term in SOLAR_TERMS.split("|")}
    for name, (_, aliases) in FESTIVALS.items():
        for spelling in filter(None, (name, *aliases.split("|"))):
            suffixes = ("",) if spelling.isascii() else ("", "节")
            lexicon |= {spelling + suffix: make_holiday_token(name) for suffix in suffixes}
    return lexicon


def get_festival_rule(token: str, year: int, country: str) -> date | str:
    """Return the date of the holiday `token`, or a date rule for `annual_dates`.

    The calendar of `country` takes precedence. Raises ValueError if there is no date in `year`.
    """
    name = FESTIVAL_NAMES.get(token, "")
    overrides = COUNTRY_RULES.get(name, {}).items()
    local_rules = (rule for codes, rule in overrides if country in codes.split(" "))
    rule = next(local_rules, FESTIVALS[name][0] if name else "")
    if "lunar" in rule.lower() and name.endswith(" eve"):
        return rule  # Taiwan's calendar gives this name to the preceding day off as well.
    token, name = token.replace("LABOUR", "LABOR"), name.replace("labour", "labor")
    day = find_public_holiday(token, year, country)
    if not day and name in LOCAL_NAME_PATTERNS:
        day = find_similar_holiday(LOCAL_NAME_PATTERNS[name], year, country)
    if not day and rule.isupper():
        day = find_public_holiday(token, year, rule)
    if not day and (not rule or rule.isupper()):
        raise ValueError(f"{token} has no date in {year} for country {country!r}")
    return day or rule
