"""Rewrite rules that translate Japanese date phrases to the Chinese forms in the lexicon."""

from weatherkit.tools.dates.patterns import RewriteRules

WEEKDAY_NUMERALS = str.maketrans("月火水木金土", "一二三四五六")
DURATION_UNITS = {"日間": "天", "週間": "周", "時間": "小时"}
NUMERAL = r"[\d一二三四五六七八九十数]"

# These rules run before the conversion to simplified characters, which would lose the difference
# between 明後日 (the day after tomorrow) and Chinese 明后日 (tomorrow and the day after).
TRANSLATION_RULES: RewriteRules = {
    r"明[々明]後日": "大后天",
    r"明後日": "后天",
    r"([月火水木金土日])曜日?": lambda match: f"周{match[1].translate(WEEKDAY_NUMERALS)}",
    # 来週, 先月, 再来週, 先々週
    r"(?<![未下将將來来])(再?来|先[々先]?)(?=[週月])": (
        lambda match: ("下" if "来" in match[1] else "上") * len(match[1])
    ),
    # 3日間, 2週間, 3時間, 30分後. Chinese 週三日間 is Wednesday in the daytime.
    rf"(?<={NUMERAL})(?<![週期拜].)[日週時]間": lambda match: DURATION_UNITS[match[0]],
    r"^(\d+)分(?=[後前間])間?": r"\1分钟",
    # AからBまで, Bまで
    r"^(?:(.+)から)?(.+)まで": r"\1到\2",
}
