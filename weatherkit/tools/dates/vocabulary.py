"""The lexicon of date and time words, except the names of weekdays, months and holidays."""

# Canonical tokens, and their synonyms separated by "|". The empty key lists the filler words.
# English words also match with the suffix -s, -'s or -ish.
SYNONYMS = {
    "": """please|just|right|weather|forecast|condition|whole|entire|full|all|during|over|about
        |approximately|roughly|exactly|sharp|ish|sometime|anytime|latest|more|throughout|rest
        |remainder|local time|my time|time|all day|whole day|full day|entire day|later on|that
        |that day|same day|every day|each day|daily|hourly|eod|end of the day|end of day|每天
        |_|的|呢|吧|啊|呀|吗|个|在|于|左右|大约|大概|时候|时分|那天|当天|整|整个|全
        |全天|整天|一整天|一全天|份|公历|阳历|当地时间|剩下|剩余|早些|?|!|。|"|“|”
        |嘅|成日|全日|の|は|に|頃|ごろ|天気|予報""",
    "now": """currently|moment|this moment|at the minute|present|presently|real time|real-time
        |realtime|immediately|asap|as soon as possible|at once|this minute|this second|this time
        |same time|none|null|这时候|这个时候|现在|目前
        |当前|此刻|此时|实时|眼下|当下|如今|这会|这会儿|刚才|刚刚|而家|宜家|依家|家阵|啱啱|头先|いま|ただいま""",
    "soon": """shortly|in a while|in a bit|in a moment|in a sec|in a second|稍后|稍晚|晚些|马上
        |立刻|一会|一会儿|待会|待会儿|等会|等会儿|过会|过会儿|等一会|等一会儿|过一会|过一会儿|待一会儿
        |等下|等一下|阵间|一阵|一阵间|迟啲|晏啲""",
    "today": "tdy|this day|current day|今天|今儿|今儿个|今日|当日|本日|きょう",
    "tomorrow": """tmr|tmrw|tmw|tomorow|tommorow|tommorrow|tomoro|tomorro|2morrow|2moro
        |明天|明儿|明儿个|明日|听日|あした|あす""",
    "yesterday": "yday|昨天|昨儿|昨儿个|昨日|寻日|琴日|噚日|擒日|きのう",
    "in 2 day": "day after tomorrow|overmorrow|后天|后日|后儿|后儿个|あさって",
    "in 3 day": "大后天|大后日|しあさって",
    "in 4 day": "大大后天",
    "2 day ago": "day before yesterday|前天|前日|前儿|前儿个|一昨日|おととい",
    "3 day ago": "大前天|大前日",
    "4 day ago": "大大前天",
    "today and tomorrow": "今明|今明天|今明日|今明两天|今听两天",
    "tomorrow and in 2 day": "明后天|明后日|明后两天|听后日",
    "today to in 2 day": "今明后|今明后天|今明后三天",
    "next next week": "week after next",
    "last last week": "week before last",
    "next next weekend": "weekend after next",
    "last last weekend": "weekend before last",
    "2 day ago night": "night before last",
    "1 day after": """next day|following day|the next one|the one after|the one after that
        |第二天|第2天|第二日|次日|翌日|隔天|转天|下一天""",
    "1 day before": "previous day|prior day|day prior|the one before|上一天|头一天",
    "2 day after": "第三天",
    "next few day": "these days|coming days|next days|days ahead|这几天|这些天|这段时间|近期|近日"
    "|呢排|近排",
    "next 2 day": "next day or two",
    "past few day": "recently|lately|recent days|前些天|前阵子",
    "few day ago": "the other day",
    # Abbreviations and frequent misspellings
    "tuesday": "teusday|tusday",
    "wednesday": "weds|wensday|wendsday|wednsday|wedensday",
    "thursday": "thrusday|thurday|thirsday",
    "saturday": "saterday|satuday|saturaday",
    "february": "febuary|feburary",
    # Parts of a day
    "today night": "tonight|tonite|2nite|こんや",
    "today morning": "けさ",
    "yesterday night": "ゆうべ",
    "next 2 plural night": "今明两晚|今明晚",
    "2 plural night starting tomorrow": "明后两晚|明后晚",
    "predawn": """before dawn|small hour|early hour|early hour of the morning|凌晨|后半夜|下半夜
        |未明""",
    "dawn": """sunrise|daybreak|early morning|early-morning|early in the morning|first thing
        |清晨|清早|黎明|拂晓|天亮|天光|日出|sun rise|sunup|日の出|明け方|早朝""",
    "morning": "morn|forenoon|breakfast|早|晨|朝|早上|早晨|早间|一早|一大早|上午|朝早|上昼|早高峰"
    "|朝头早|午前|午前中",
    "noon": "midday|mid day|mid-day|noontime|lunch|lunchtime|中午|正午|午间|晌午|昼|お昼",
    "afternoon": "after lunch|arvo|下午|午后|晏昼|下昼",
    "dusk": """sunset|sundown|twilight|after work|dinner|dinnertime
        |傍晚|黄昏|日落|下班|下班后|放工|晚高峰|sun set|天黑|挨晚|夕方|日の入|日の入り|日没""",
    "evening": "eve|上半夜|前半夜",
    "night": """nite|overnight|nighttime|after dark|through the night
        |晚|夜|当晚|晚上|晚间|夜里|夜间|夜晚|半夜|深夜|入夜|晚黑|夜晚黑|夜中""",
    "midnight": "mid night|mid-night|午夜",
    "daytime": "during the day|白天|日间|日头|日中|昼间",
    "morning and evening": "早晚",
    "oclock": "o clock",
    "am": "a.m|a m",
    "pm": "p.m|p m",
    # Units
    "minute": "min|分钟",
    "hour": "hr|h|小时|钟头|个钟",
    "day": "days|d|天",
    "week": "wk|weekly|周",
    "weekend": "week end|week-end|wknd|wkend",
    "week weekend": "周末|周尾|周末两天|双休日|土日",
    "weekday": "workweek|work week|working week|工作日",
    "month": "个月|か月|ヶ月|カ月",
    "year": "yr",
    "sec": "seconds|secs|秒|秒钟",
    "few": "a few|several|几|好几|数",
    "2": "couple|a couple|couple of|a couple of|a pair of",
    "1 to 2": "一两",
    "2 to 3": "两三",
    "3 to 5": "三五",
    "half": "半",
    # Modifiers
    "this": "current|这|本|今|呢个",
    "next": "following|下|下一",
    "next week": "the following week",
    "next 1 hour": "within the hour",
    "mid this week": "midweek|mid-week",
    "last": "previous|prior|上|上一",
    "past": "this past|过去",
    "coming": """this coming|upcoming|this upcoming|within|未来|接下来|今后|最近|近|将来
        |嚟緊|嚟紧|来緊|来紧""",
    "final": "最后|最后一",
    "this week": "这一周|这一个周|rest of the week",
    "this month": "当月|rest of the month",
    "this year": "今年|这一年",
    "next year": "明年|来年|出年",
    "last year": "去年|旧年|昨年",
    "next next year": "year after next|后年",
    "last last year": "year before last|前年",
    "early": "early-|beginning|start",
    "mid": "middle|mid-",
    "late": "end|late-",
    "firsthalf": "first half|1st half",
    "secondhalf": "second half|2nd half|latter half|last half",
    "firsthalf 旬": "上半月|上半个月|前半月",
    "secondhalf 旬": "下半月|下半个月|后半月|后半个月",
    "week firsthalf 旬": "上半周|前半周",
    "week secondhalf 旬": "下半周|后半周",
    "early 旬": "上旬",
    "mid 旬": "中旬",
    "月 mid 旬": "月中|月中旬|个月中|个月中旬",
    "late 旬": "下旬|底|末|尾",
    "lunar": "农历|阴历|旧历",
    "lunar 1 月": "正月|大年",
    "lunar 12 月": "腊月",
    "lunar 12 月 23 and 24 号": "小年",  # the 23rd in northern China, the 24th in the south
    "break": "holiday|vacation|假期|长假|小长假|黄金周|放假",
    # Connectives
    "after": "after that|after it|afterward|thereafter",
    "before": "before that",
    "ago": "back",
    "from now": "hence",
    "starting": "starting from|beginning from|开始|起|から",
    "onward": "and beyond",
    "to": "through|thru|until|untill|till|til|up to|up until|到|至|直到|~|–|—|..|...",
    "and": "or|&|和|与|及|以及|跟|或|或者|还是|还有|、|同|同埋|と",
    "between": "in between|之间",
    "from": "从|自",
    "at": "around|by|@",
    "a": "an",
    ",": ";|(|)",
    "后": "之后|以后|往后|后面|过后",
    "前": "之前|以前|往前|前面",
    "内": "以内|之内",
    "点": "时|点钟",
}
# Tokens without synonyms that the rewrite rules match
LITERAL_TOKENS = """the of on in for since later earlier ahead fortnight quarter oh p t th st nd rd
    年 月 日 号 分 刻 差 初 第 过 再 期间"""
