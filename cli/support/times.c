#include "support/times.h"

#include "support/bytes.h"

/* The calendar repeats after an era of 400 years. Here a year starts in March, so that a leap day ends it. */
enum {
    ERA_YEARS = 400,
    ERA_DAYS = 146097,
    LEAP_CYCLE_DAYS = 4 * 365 + 1,
    FIVE_MONTHS_DAYS = 153, /* the lengths of the months repeat from March and from August */
    DAYS_BEFORE_1970 = 719468,
    DAY_SECONDS = 86400,
    NANOSECOND_DIGITS = 9,
    YEAR_DIGITS = 4,
    MOST_YEAR_DIGITS = 12, /* that 2^63 seconds reach */
};

static inline int64_t divide_down(int64_t number, int64_t divisor) { return number / divisor - (number % divisor < 0); }

static inline int64_t remainder_up(int64_t number, int64_t divisor) {
    return number % divisor + (number % divisor < 0 ? divisor : 0);
}

static inline unsigned days_before_month(unsigned months_since_march) {
    return (FIVE_MONTHS_DAYS * months_since_march + 2) / 5;
}

static int64_t count_days(int64_t year, unsigned month, unsigned day) {
    year -= month < 3;
    const unsigned years = (unsigned)remainder_up(year, ERA_YEARS);
    const unsigned in_era = years * 365 + years / 4 - years / 100 + days_before_month((month + 9) % 12) + day - 1;
    return divide_down(year, ERA_YEARS) * ERA_DAYS + in_era - DAYS_BEFORE_1970;
}

static bool is_date(int64_t year, unsigned month, unsigned day) {
    static const unsigned char LENGTHS[] = {0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    if (month > 12 || day < 1) return false;
    return day <= LENGTHS[month] || (month == 2 && day == 29 && year % (year % 100 ? 4 : ERA_YEARS) == 0);
}

/* ---- Parsing ---- */

typedef struct cursor {
    const char *next, *end;
    bool has_failed;
} cursor;

static inline bool take_byte(cursor *at, char byte) {
    const bool is_next = at->next < at->end && *at->next == byte;
    at->next += is_next;
    return is_next;
}

static inline bool is_at_digit(const cursor *at) { return at->next < at->end && is_digit(*at->next); }

static inline int take_sign(cursor *at) { return take_byte(at, '-') ? -1 : take_byte(at, '+'); }

/* Takes two digits that make a number below `limit`. */
static inline unsigned take_pair(cursor *at, unsigned limit) {
    const bool has_pair = at->end - at->next >= 2 && is_digit(at->next[0]) && is_digit(at->next[1]);
    const unsigned number = has_pair ? (unsigned)((at->next[0] - '0') * 10 + at->next[1] - '0') : limit;
    at->next += has_pair ? 2 : 0;
    at->has_failed |= number >= limit;
    return number;
}

static inline int64_t take_date(cursor *at) {
    const int sign = take_sign(at);
    int64_t year = take_pair(at, 100) * INT64_C(100);
    year += take_pair(at, 100);
    for (int digits = YEAR_DIGITS; sign && digits < MOST_YEAR_DIGITS && is_at_digit(at); digits++)
        year = year * 10 + (*at->next++ - '0');
    if (sign < 0) year = -year;
    at->has_failed |= !take_byte(at, '-');
    const unsigned month = take_pair(at, 100);
    at->has_failed |= !take_byte(at, '-');
    const unsigned day = take_pair(at, 100);
    at->has_failed |= !is_date(year, month, day);
    return count_days(year, month, day);
}

/* Returns false if a digit beyond the nanoseconds is not 0. */
static bool take_fraction(cursor *at, uint32_t *nanoseconds) {
    bool is_exact = true;
    at->has_failed |= !is_at_digit(at);
    for (int place = NANOSECOND_DIGITS - 1; is_at_digit(at); place--, at->next++) {
        if (place >= 0) *nanoseconds += (uint32_t)POWERS_OF_TEN[place] * (uint32_t)(*at->next - '0');
        is_exact &= place >= 0 || *at->next == '0';
    }
    return is_exact;
}

/* Takes Z, UTC, +01, +0100 or +01:00, after a space or none, and returns the seconds. */
static int take_offset(cursor *at) {
    (void)take_byte(at, ' ');
    if (take_byte(at, 'Z') || take_byte(at, 'z')) return 0;
    if (same_bytes(bytes_between(at->next, at->end), bytes_of("UTC"))) {
        at->next = at->end;
        return 0;
    }
    const int sign = take_sign(at);
    at->has_failed |= sign == 0;
    unsigned minutes = take_pair(at, 24) * 60;
    if (take_byte(at, ':') || is_at_digit(at)) minutes += take_pair(at, 60);
    return sign * (int)minutes * 60;
}

static bool take_time(cursor *at, moment *found) {
    bool is_exact = true;
    found->seconds = take_pair(at, 24) * INT64_C(3600);
    at->has_failed |= !take_byte(at, ':');
    found->seconds += take_pair(at, 60) * INT64_C(60);
    if (take_byte(at, ':')) {
        found->seconds += take_pair(at, 60);
        if (take_byte(at, '.') || take_byte(at, ',')) is_exact = take_fraction(at, &found->nanoseconds);
    }
    found->has_offset = at->next < at->end;
    if (found->has_offset) found->seconds -= take_offset(at);
    return is_exact;
}

parse_result parse_moment(keyless_bytes text, moment *found) {
    cursor at = {text.data, (const char *)text.data + text.size, false};
    *found = (moment){.days = take_date(&at)};
    const bool has_time = take_byte(&at, 'T') || take_byte(&at, ' ') || take_byte(&at, 't');
    const bool is_exact = !has_time || take_time(&at, found);
    if (at.has_failed || at.next < at.end) return NOT_A_NUMBER;
    return is_exact ? PARSED : INEXACT;
}

parse_result count_ticks(moment time, unsigned scale, int64_t *ticks) {
    const uint32_t tick = (uint32_t)POWERS_OF_TEN[NANOSECOND_DIGITS - scale];
    const __int128 seconds = (__int128)time.days * DAY_SECONDS + time.seconds;
    const __int128 count = seconds * (int64_t)POWERS_OF_TEN[scale] + time.nanoseconds / tick;
    *ticks = (int64_t)count;
    if (*ticks != count) return OUT_OF_RANGE;
    return time.nanoseconds % tick ? INEXACT : PARSED;
}

/* ---- Printing ---- */

static inline char *print_two_digits(char *out, unsigned number) {
    const unsigned tens = number / 10;
    out[0] = (char)('0' + tens);
    out[1] = (char)('0' + number - 10 * tens);
    return out + 2;
}

static inline char *print_pair(char *out, char mark, unsigned number) {
    *out = mark;
    return print_two_digits(out + 1, number);
}

static inline char *print_year(char *out, int64_t year) {
    enum { FIRST_LONG_YEAR = 10000 };
    if (year >= 0 && year < FIRST_LONG_YEAR)
        return print_two_digits(print_two_digits(out, (unsigned)year / 100), (unsigned)year % 100);
    const uint64_t magnitude = (uint64_t)(year < 0 ? -year : year);
    *out++ = year < 0 ? '-' : '+';
    return magnitude < FIRST_LONG_YEAR ? print_padded(out, magnitude, YEAR_DIGITS) : print_uint(out, magnitude);
}

/* Counting quarter days makes the centuries of an era equally long, and so the years of a leap cycle. */
char *print_date(char *out, int64_t days) {
    days += DAYS_BEFORE_1970;
    const unsigned era_quarters = 4 * (unsigned)remainder_up(days, ERA_DAYS) + 3;
    const unsigned century_quarters = era_quarters % ERA_DAYS | 3;
    const unsigned years = era_quarters / ERA_DAYS * 100 + century_quarters / LEAP_CYCLE_DAYS;
    const unsigned in_year = century_quarters % LEAP_CYCLE_DAYS / 4;
    const unsigned months_since_march = (5 * in_year + 2) / FIVE_MONTHS_DAYS, month = (months_since_march + 2) % 12 + 1;
    out = print_year(out, divide_down(days, ERA_DAYS) * ERA_YEARS + years + (month < 3));
    out = print_pair(out, '-', month);
    return print_pair(out, '-', in_year - days_before_month(months_since_march) + 1);
}

char *print_timestamp(char *out, int64_t ticks, unsigned scale) {
    const int64_t second = (int64_t)POWERS_OF_TEN[scale], seconds = divide_down(ticks, second);
    const unsigned in_day = (unsigned)remainder_up(seconds, DAY_SECONDS);
    out = print_date(out, divide_down(seconds, DAY_SECONDS));
    out = print_pair(out, 'T', in_day / 3600);
    out = print_pair(out, ':', in_day / 60 % 60);
    out = print_pair(out, ':', in_day % 60);
    uint64_t fraction = (uint64_t)remainder_up(ticks, second);
    if (fraction == 0) return out;
    for (; fraction % 1000 == 0; scale -= 3) fraction /= 1000;
    *out = '.';
    return print_padded(out + 1, fraction, (int)scale);
}
