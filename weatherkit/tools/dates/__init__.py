"""Parsers for dates, clock times and time zones in natural language.

A text is parsed in three stages. Every token must be consumed, because an error is better than a
wrong date.

    input                                  the 20th of March, 3pm       3月20号下午3点
    1. `lexer`: canonical tokens           the 20 th of march , 3 pm    3 月 20 号 afternoon 3 点
    2. `normalization`: one normal form    march 20th , 3:00pm          march 20th afternoon 3:00
    3. `days` or `moments`: evaluation to a `DateRange` or a `datetime`

Stage 3 evaluates dates in `calendar_days`, and times in `clock_times` and `hours`.
"""
