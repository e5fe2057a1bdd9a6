"""Tells a club's nights apart by their dates, and puts a season's events in order of time.

A date is kept as it is written, and a night is known by its first date. Dates are parsed only for
their order. Where some cannot be, the order of the sheet stands in.
"""

import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.columns.arrays import Ints, factorize
from pipeline.columns.frames import TEXT, records_by, to_records
from pipeline.columns.groups import Groups
from pipeline.columns.notation import text_in_ascii
from pipeline.games.scrabble import option_names as options
from pipeline.report.model import Row
from pipeline.tables.sources import in_natural_order
from pipeline.tournament.doubts import Doubt, DoubtKind

# Arrow's \d knows only ASCII digits.
_DIGIT = "[0-9٠-٩۰-۹]"
_TIME = rf"(?i)(?:^|[,،]?\s+|T){_DIGIT}{{1,2}}:{_DIGIT}{{2}}.*$"
_WEEK_WORDS = "week|wk|night|(?:ال)?[أا]سبوع"
_DAYS_IN_YEAR = 366
_DITTO = r"""^["'”“〃]+$"""
_WEEK = re.compile(rf"(?i)(?:{_WEEK_WORDS})[\s._#-]*\d+")
_DAY_AND_MONTH = re.compile(r"(?:[^\W\d]+\W+)?(\d{1,2})[./-](\d{1,2})[./-](\d{4}|\d\d)")
_MONTH = (
    r"jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|nov(ember)?|dec(ember)?"
)
_DAY_MONTH_NAME_YEAR = re.compile(rf"(?i)\d\d?[ -]({_MONTH})[ -]\d\d")
_WEEKDAY = r"(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?"
# A name is a date if it has one of these signs, and no words but these.
_SIGN_OF_DATE = re.compile(
    rf"(?i)^({_WEEK_WORDS}|day)\W*\d|\d+[._ -]\d\d?[._ -]\d+|^\d\d\.\d\d\.?$|{_MONTH}"
)
_WORD_OF_DATE = re.compile(rf"(?i){_WEEK_WORDS}|day|st|nd|rd|th|of|{_MONTH}|{_WEEKDAY}")


def names_a_date(name: str) -> bool:
    """Whether a tab or a file is called by a week or a date, and by nothing else.

    >>> [names_a_date(name) for name in ("Week 3", "5th Jan", "2026-01-05", "Open May 2026", "1-2")]
    [True, True, True, False, False]
    """
    words = re.findall(r"[^\W\d_]+", name)
    return bool(_SIGN_OF_DATE.search(name)) and all(map(_WORD_OF_DATE.fullmatch, words))


def without_time(written: str) -> str:
    """A date as it is written, without any time of day."""
    return re.sub(_TIME, "", written)


def without_times(dates: pa.Array) -> pa.Array:
    """The same for a column of text. A ditto mark becomes empty, which means the row above."""
    written, codes = factorize(dates)
    return pc.replace_substring_regex(written, f"{_TIME}|{_DITTO}", "").take(codes)


@lru_cache(8192)
def _day(written: str, *, is_day_first: bool) -> date | None:
    """Parse a date that has a year. `is_day_first` decides only forms such as 5/1/2026."""
    written = text_in_ascii(written)
    if found := _DAY_AND_MONTH.fullmatch(written):
        first, second, year = map(int, found.groups())
        day, month = (first, second) if is_day_first else (second, first)
        with suppress(ValueError):
            return date(year if year > 99 else 2000 + year, month, day)
        return None
    has_year = re.search(r"(?<!\d)(19|20)\d\d(?!\d)", written)
    if not has_year and not _DAY_MONTH_NAME_YEAR.fullmatch(written):
        return None
    with warnings.catch_warnings(action="ignore"):
        parsed = pd.to_datetime(written, errors="coerce", dayfirst=not has_year)
    return None if pd.isna(parsed) else parsed.date()


def only_day(written: str) -> date | None:
    """The day of a date that can be read in just one way.

    >>> [only_day(written) for written in ("13/4/2026", "11/4/2026")]
    [datetime.date(2026, 4, 13), None]
    """
    days = {_day(written, is_day_first=order) for order in (True, False)} - {None}
    # The day, the year, and the month unless it is a word.
    numbers_needed = 2 if re.search(f"(?i){_MONTH}", written) else 3
    has_day = len(re.findall(r"\d+", written)) >= numbers_needed
    return days.pop() if len(days) == 1 and has_day else None


class Calendar(NamedTuple):
    """Some written dates, in order of time."""

    # A number for each: its day if that is known, or else its place in the order.
    times: dict[str, int]
    has_days: bool = False
    # Says how they were read, where another order is as likely.
    doubt: str = ""


def calendar_of(dates: Sequence[str]) -> Calendar:
    """Order these distinct dates, which come in the order of the sheet.

    If day and month could be either way round, the reading in which the sheet runs forwards or
    backwards is taken. Failing that, it is the one that covers less time.

    >>> list(calendar_of(["12/1/2026", "2/2/2026", "9/2/2026"]).times.values())
    [739628, 739649, 739656]
    """
    readings = {}
    for name, is_day_first in (("day", True), ("month", False)):
        days = [_day(written, is_day_first=is_day_first) for written in dates]
        if all(days):
            readings[name] = np.array([day.toordinal() for day in days if day])
    if not readings:
        return _calendar_without_days(dates)

    def runs_one_way(name: str) -> bool:
        steps = np.diff(readings[name])
        return bool((steps >= 0).all() or (steps <= 0).all())

    first = min(readings, key=lambda name: (not runs_one_way(name), np.ptp(readings[name])))
    orders = {tuple(np.argsort(days, kind="stable")) for days in readings.values()}
    doubt = ""
    runs_forwards = (np.diff(readings[first]) >= 0).all()
    if len(orders) > 1 and sum(map(runs_one_way, readings)) != 1 and not runs_forwards:
        doubt = (
            f'Dates such as "{dates[0]}" were read with the {first} first, and the other way the '
            "nights have another order. Write them as 2026-01-31, or accept this doubt."
        )
    return Calendar(dict(zip(dates, readings[first].tolist(), strict=True)), True, doubt)


def _calendar_without_days(dates: Sequence[str]) -> Calendar:
    if all(_WEEK.match(written) or written.isdecimal() for written in dates):
        in_order = sorted(dates, key=lambda written: in_natural_order(written.lower()))
        return Calendar({written: place for place, written in enumerate(in_order)})
    # Dates without a year may be newest first. In a leap year, every day exists.
    days = [_day(f"{written} 2024", is_day_first=True) for written in dates]
    if all(days) and all(re.search(f"(?i){_MONTH}", written) for written in dates):
        steps = np.diff([day.toordinal() for day in days if day])
        if (-steps % _DAYS_IN_YEAR).sum() < (steps % _DAYS_IN_YEAR).sum():
            dates = dates[::-1]
    return Calendar({written: place for place, written in enumerate(dates)})


def spellings_of(given: str, dates: Sequence[str]) -> list[str]:
    """Those of a sheet's distinct dates that are the `given` one, however each is written."""
    given = without_time(given)
    if given in dates:
        return [given]
    calendar = calendar_of(dates)
    readings = (_day(given, is_day_first=True), _day(given, is_day_first=False))
    days = {day.toordinal() for day in readings if day and calendar.has_days}
    return [written for written, time in calendar.times.items() if time in days]


@dataclass
class _Games:
    """The games of one date, or of one night so far."""

    # The `round_number` of each numbered game.
    rounds: list[int] = field(default_factory=list)
    # Each player and round that has a game.
    bookings: set[tuple[str, int]] = field(default_factory=set)

    @classmethod
    def of(cls, rows: Sequence[Row]) -> "_Games":
        """From sheet rows."""
        numbered = [row for row in rows if row["round_number"] is not None]
        bookings = {
            (row[side], row["round_number"])
            for row in numbered
            for side in ("player", "opponent")
            if row[side] and not row[f"{side}_is_bye"]
        }
        return cls([row["round_number"] for row in numbered], bookings)


def _rounds_start_again(night: _Games, today: _Games, *, is_next_day: bool) -> bool:
    """Whether a date's rounds start again after the night before it, and do not run on from it."""
    is_back_at_start = min(today.rounds) <= min(night.rounds)
    if night.bookings.isdisjoint(today.bookings):
        # Other players may be a division that starts on Sunday, or a league's one round that is
        # spread over several dates.
        has_several_rounds = len({*night.rounds, *today.rounds}) > 1
        return is_back_at_start and has_several_rounds and not is_next_day
    if len(today.rounds) == 1:
        # One game on the day after a whole night is a correction that came late.
        return is_back_at_start and (not is_next_day or len(night.rounds) == 1)

    # Some player has a round twice. One row with a mistyped round would do that too, so the old
    # rounds must make up a real part of the day.
    games_by_round = Counter(today.rounds)
    in_lowest_round = games_by_round[min(today.rounds)]
    in_old_rounds = sum(number <= max(night.rounds) for number in today.rounds)
    has_full_first_round = in_lowest_round > max(games_by_round.values()) / 2
    skips_no_round = len(games_by_round) == max(today.rounds) - min(today.rounds) + 1
    if is_back_at_start and (has_full_first_round or (skips_no_round and not is_next_day)):
        return True
    return in_old_rounds > len(today.rounds) / 2


def _first_dates(rows: Sequence[Row]) -> Iterator[tuple[str, str]]:
    """Yield each date of one tournament's sheet rows, with the first date of its night."""
    rows_by_date: dict[str, list[Row]] = {}
    for row in rows:
        rows_by_date.setdefault(row["date"], []).append(row)
    calendar = calendar_of(list(rows_by_date))
    # One day may be written in two ways.
    dates_by_time: dict[int, list[str]] = {}
    for written, time in calendar.times.items():
        dates_by_time.setdefault(time, []).append(written)

    night, first_date, time_before = _Games(), "", 0
    for time, dates in sorted(dates_by_time.items()):
        todays_rows = [row for written in dates for row in rows_by_date[written]]
        today = _Games.of(todays_rows)
        is_next_day = calendar.has_days and time == time_before + 1
        if not first_date or _WEEK.match(dates[0]):
            is_new = True
        elif night.rounds and today.rounds:
            is_new = _rounds_start_again(night, today, is_next_day=is_next_day)
        elif night.rounds:
            # Only named rounds, such as a final.
            is_new = not any(row["round"] for row in todays_rows)
        else:
            # With no rounds to go by, a weekend is one event. But games' numbers may start again.
            is_new = not is_next_day or todays_rows[0]["is_one_player"]
        if is_new:
            night, first_date = _Games(), dates[0]
        night.rounds += today.rounds
        night.bookings |= today.bookings
        time_before = time
        for written in dates:
            yield written, first_date


def dates_and_nights(rows: pd.DataFrame) -> pd.DataFrame:
    """Give each sheet row's `date` and `night`, from whole tournaments in input order.

    An empty date is that of the row above. `night` is empty in a tournament that is one event.
    """
    if not (rows["date"] != "").any():
        return pd.DataFrame({"date": rows["date"], "night": rows["date"]})
    tournaments = rows["tournament"]
    dates = rows["date"].mask(rows["date"] == "").groupby(tournaments).ffill()
    dates = dates.groupby(tournaments).bfill().fillna("")
    rows = rows.assign(date=dates)

    # Most tournaments have one date, or each round on one date, and need no closer look.
    dates_of_round = rows.groupby(["tournament", "round_number"], dropna=False)["date"]
    may_start_again = dates_of_round.transform("nunique") > 1
    may_start_again |= dates.str.match(_WEEK.pattern).astype(bool)
    suspects = rows[tournaments.isin(tournaments[may_start_again].unique())]

    nights = []
    for its_rows in records_by(suspects, ["tournament"]):
        first_dates = dict(_first_dates(its_rows))
        if len(set(first_dates.values())) > 1:
            nights += [(its_rows[0]["tournament"], *pair) for pair in first_dates.items()]
    known = pd.DataFrame(nights, columns=["tournament", "date", "night"]).astype(TEXT)
    found = rows[["tournament", "date"]].merge(known, how="left").fillna("")
    return found[["date", "night"]].set_axis(rows.index)


def event_numbers(games: pd.DataFrame) -> tuple[Ints, list[str], list[Doubt]]:
    """Number each decided row's tournament or night. Also gives notices and doubts on the dates.

    The numbers are in order of time if every event has a date, and otherwise in input order.
    """
    events = Groups.of(games["tournament"], *([games["night"]] if "night" in games else []))
    if not (games["date"] != "").any():
        return events.codes, [], []
    dated = games.filter(["night", "date"]).assign(event=events.codes).drop_duplicates()
    dates = dated.loc[dated["date"] != "", "date"].unique().tolist()
    calendar = calendar_of(dates)
    starts = dated["date"].astype(str).map(calendar.times).groupby(dated["event"]).min()
    notices = _reading_notices(dated.assign(start=dated["event"].map(starts)))
    if events.count == 1 or starts.isna().any():
        return events.codes, notices, []
    numbers = starts.rank(method="first").to_numpy("int64") - 1
    doubt = Doubt(DoubtKind.wrong_date, "", calendar.doubt, None, None, "", None)
    doubts = [doubt._replace(facts=("order",))] if calendar.doubt else []
    return numbers.take(events.codes), notices, doubts


def _reading_notices(dated: pd.DataFrame) -> list[str]:
    """Say whether dates split the sheet. `dated` has a row for each `event` and `date`."""
    if "night" in dated:
        in_order = dated[dated["night"] != ""].sort_values("start")
        nights = to_records(in_order.drop_duplicates("event")[["night"]])
        return [
            f"The games were read as a season of {len(nights):,} club nights, from "
            f"{nights[0]['night']} to {nights[-1]['night']}. If they are one event, pass "
            f"{options.TOURNAMENT.with_placeholder()}."
        ]
    if len(dated) > 1 and dated["event"].nunique() == 1:
        return [
            f"The games of {len(dated):,} dates were read as one event, since no date starts the "
            "rounds again. A column called tournament would keep them apart."
        ]
    return []
